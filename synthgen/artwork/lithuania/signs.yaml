# What each sign means when it is flipped. A class that is not listed is never flipped.
mirror:  # left-right
  # symmetric
  ahead_only: ahead_only
  closed_to_all: closed_to_all
  crossroads: crossroads
  crossroads_with_minor_road: crossroads_with_minor_road
  give_way: give_way
  left_or_right: left_or_right
  level_crossing_with_barrier: level_crossing_with_barrier
  no_entry: no_entry
  no_stopping: no_stopping
  other_danger: other_danger
  pass_either_side: pass_either_side
  priority_road: priority_road
  road_hump: road_hump
  road_narrows: road_narrows
  traffic_lights: traffic_lights
  uneven_road: uneven_road
  # holds both a drawing and its mirror image (533 and 534)
  pedestrian_crossing: pedestrian_crossing
  # pairs, listed once
  ahead_or_left: ahead_or_right
  bend_left: bend_right
  double_bend_left: double_bend_right
  keep_left: keep_right
  road_narrows_left: road_narrows_right
  side_road_left: side_road_right
  turn_left: turn_right
mirror_vertical:  # top-bottom
  # symmetric
  closed_to_all: closed_to_all
  no_entry: no_entry
  no_stopping: no_stopping
  priority_road: priority_road
  turn_left: turn_left
  turn_right: turn_right

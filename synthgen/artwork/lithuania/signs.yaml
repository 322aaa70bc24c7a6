# What each sign means when it is flipped. A class that is not listed is never flipped.
mirror:  # left-right
  closed_to_all: closed_to_all
  give_way: give_way
  no_entry: no_entry
  priority_road: priority_road
mirror_vertical:  # top-bottom
  closed_to_all: closed_to_all
  no_entry: no_entry
  priority_road: priority_road

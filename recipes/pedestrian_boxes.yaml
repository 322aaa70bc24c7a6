# yaml-language-server: $schema=recipe.schema.json
# Street scenes with more pedestrians and cyclists, for a detector such as YOLO. Real frames are held out as val.
#   synthgen build recipes/pedestrian_boxes.yaml --set source=PATH --set format=yolo --save
#   synthgen export pedestrian_boxes --to yolo
name: pedestrian_boxes
seed: 0

vars:
  source: null # street scenes in which all people have boxes or masks
  format: yolo # or coco, voc, kitti, masks, cityscapes...: `synthgen inspect PATH` names it
  read: null # [instances] cuts people out along the source's polygons, if it has them
  unlabelled: null # negative, if an image without a label file shows no object
  classes: null # for masks: a file of class names in id order, unless the source has a classes.txt
  ignore: null # for masks: the void id, unless it is 255
  objects: null # the classes to insert, unless they are named like pedestrian, person, cyclist or rider
  bank: null # further photos of people with outlines, to cut out beside the source's own
  bank_format: coco
  min_size: 28 # people who are fewer pixels high are not cut out
  inserts: [1, 4] # in a frame
  copies: 5 # of each training frame

sources:
  streets:
    format: ${format}
    path: ${source}
    read: ${read}
    unlabelled: ${unlabelled}
    classes: ${classes}
    ignore: ${ignore}
    split: {train: 0.8, val: 0.2} # a source's own val split is kept, and counts towards its share
  people: {format: "${bank_format}", path: "${bank}", read: [instances]}

generators:
  crowded:
    type: place
    from: streets
    bank: [streets, people]
    objects: ${objects}
    boxes: true
    count: ${inserts}
    min_height: 0.1
    min_size: ${min_size}
  real: {type: place, from: streets, objects: "${objects}", boxes: true, count: 0} # only makes boxes from masks

splits: # no augmentation: a detector's trainer brings its own
  train:
    - {from: real}
    - {from: crowded, copies: "${copies}"}
  val:
    - {from: real}

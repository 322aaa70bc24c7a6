# yaml-language-server: $schema=recipe.schema.json
# Road scenes with Lithuanian signs beside the road, for a detector.
#   synthgen build recipes/place_signs.yaml --set source=PATH --save
name: place_signs
seed: 0

vars:
  source: # road scenes in which the real signs have boxes or masks
  format: yolo # or coco, voc, cityscapes, camvid, masks...
  classes: # for masks: a file of class names in id order, unless the source has a classes.txt
  ignore: # for masks: the void id, unless it is 255
  artwork: lithuania # or a folder of your own
  objects: # the artwork's classes to insert, if the source labels only some kinds of sign
  like: # the source's classes of signs, unless they are named like signs
  label: sign # the one class of all signs, real ones too. With null, inserts have their artwork's class.

sources:
  roads: {format: "${format}", path: "${source}", classes: "${classes}", ignore: "${ignore}"}

generators:
  rendered: {type: render_signs, artwork: "${artwork}", size: 128}
  signposted:
    type: place
    from: roads
    bank: rendered
    objects: ${objects}
    like: ${like}
    label: ${label}
    boxes: true
    count: [1, 4]

augmentations:
  camera: # no flip: a mirrored sign may not exist
    - RandomAffine: {degrees: 2, translate: [0.05, 0.05], scale: [0.9, 1.2], p: 0.8}
    - ColorJitter: {brightness: 0.3, contrast: 0.3, saturation: 0.3, hue: 0.02, p: 1}

splits:
  train:
    - {from: signposted, copies: 20, augment: camera}

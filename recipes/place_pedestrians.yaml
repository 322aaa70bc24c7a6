# yaml-language-server: $schema=recipe.schema.json
# Street scenes with more pedestrians and cyclists, for a segmenter. For a detector, see pedestrian_boxes.yaml.
#   synthgen build recipes/place_pedestrians.yaml --set source=PATH --set classes=FILE --set ignore=ID --save
name: place_pedestrians
seed: 0

vars:
  source: # a folder with images/ and masks/
  format: masks # or cityscapes, camvid, bdd100k...: `synthgen inspect PATH` names it
  classes: # a file of the class names in id order, unless the folder has classes.txt
  ignore: # the masks' void id, unless it is 255
  objects: # the classes to insert, unless they are named like pedestrian, person, cyclist or rider
  ground: # the classes to stand on, unless they are named like road, pavement or sidewalk

sources:
  streets: {format: "${format}", path: "${source}", classes: "${classes}", ignore: "${ignore}"}

generators:
  crowded:
    type: place
    from: streets
    objects: ${objects}
    ground: ${ground}
    count: [2, 4]
    min_height: 0.14 # tiny inserts teach a model that any dark speck is a person
    decoys: 35

augmentations:
  camera:
    - RandomHorizontalFlip: {p: 0.5}
    - RandomAffine: {degrees: 0, translate: [0.1, 0.1], scale: [0.9, 1.3, 1.0, 1.4], shear: [0, 0, -15, 15], p: 1}
    - RandomGamma: {gamma: [0.8, 1.8], p: 0.8}
    - ColorJitter: {brightness: 0.3, contrast: 0.3, saturation: 0.4, hue: 0.02, p: 1}

splits:
  train:
    - {from: crowded, copies: 30, augment: camera}

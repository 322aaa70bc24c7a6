# yaml-language-server: $schema=recipe.schema.json
# Labelled street scenes in every condition that your unlabelled footage shows, such as dusk, fog and rain:
#   synthgen build recipes/hallucinate_streets.yaml --set source=PATH --set target=PATH --save
name: hallucinate_streets
seed: 0

vars:
  source: null # images/ and masks/
  format: masks # or cityscapes, camvid, bdd100k...: `synthgen inspect PATH` names it
  classes: null # a file of class names in id order, unless the source has a classes.txt
  ignore: null # the masks' void id, unless it is 255
  target: null # unlabelled frames, unsorted

sources:
  streets: {format: "${format}", path: "${source}", classes: "${classes}", ignore: "${ignore}"}
  footage: {format: images, path: "${target}"}

generators:
  conditions: {type: discover, from: footage}
  restyled: {type: hallucinate, from: streets, target: conditions}

augmentations:
  framing:
    - RandomHorizontalFlip: {p: 0.5}
    - RandomAffine: {degrees: 0, translate: [0.07, 0.07], scale: [1.15, 1.5], p: 0.3}
    - ColorJitter: {brightness: 0.2, contrast: 0.2, saturation: 0.3, hue: 0.03, p: 1}

splits:
  train:
    - {from: streets, copies: 1, augment: framing}
    - {from: restyled, copies: 4, augment: framing}
  unlabelled:
    - {from: conditions}

arms: # for synthgen evaluate, which adds the arms that adapt
  source_only: [streets]
  classical: [streets+framing]
  hallucinated: [streets+framing, restyled+framing]

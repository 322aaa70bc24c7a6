# yaml-language-server: $schema=recipe.schema.json
# Labelled day scenes with more people, in the light of your unlabelled dusk footage, for a segmenter:
#   synthgen build recipes/dusk_streets.yaml --set source=PATH --set target=PATH --save
name: dusk_streets
seed: 0

vars:
  source: null # images/ and masks/
  format: masks # or cityscapes, camvid, bdd100k...: `synthgen inspect PATH` names it
  classes: null # a file of class names in id order, unless the source has a classes.txt
  ignore: null # the masks' void id, unless it is 255
  target: null # unlabelled frames
  only: null # if the footage is mixed, the ids that `synthgen discover` gives dusk, such as [1]
  domains: null # as given to `synthgen discover`; 1 if the footage is all dusk
  inserts: [0, 2] # people to add to a frame
  copies: 7 # of each frame at dusk
  day_copies: 5

sources:
  streets: {format: "${format}", path: "${source}", classes: "${classes}", ignore: "${ignore}"}
  footage: {format: images, path: "${target}"}

generators:
  conditions: {type: discover, from: footage, domains: "${domains}"}
  crowded: {type: place, from: streets, count: "${inserts}", min_height: 0.14, decoys: 20}
  restyled: {type: hallucinate, from: crowded, target: conditions, only: "${only}", preset: fast}

augmentations:
  framing:
    - RandomHorizontalFlip: {p: 0.5}
    - RandomAffine: {degrees: 0, translate: [0.07, 0.07], scale: [1.15, 1.5], p: 0.3}
    - ColorJitter: {brightness: 0.2, contrast: 0.2, saturation: 0.3, hue: 0.03, p: 1}

splits:
  train:
    - {from: restyled, copies: "${copies}", augment: framing}
    - {from: crowded, copies: "${day_copies}", augment: framing}

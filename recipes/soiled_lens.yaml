# yaml-language-server: $schema=recipe.schema.json
# Street scenes behind mud, water, dust and frost, from images/ and masks/ folders:
#   synthgen build recipes/soiled_lens.yaml --set source=PATH --set classes=FILE --set ignore=ID --save
name: soiled_lens
seed: 0

vars:
  source: null # images/ and masks/
  format: masks # or cityscapes, camvid, bdd100k...: `synthgen inspect PATH` names it
  classes: null # a file of class names in id order, unless the source has a classes.txt
  ignore: null # the masks' void id, unless it is 255
  copies: 10
  twin: false # true also stores each frame without its dirt

sources:
  streets: {format: "${format}", path: "${source}", classes: "${classes}", ignore: "${ignore}"}

generators:
  soiled: {type: soil, from: streets, cover: [0.02, 0.6], clean_share: 0.2, twin: "${twin}"}

augmentations:
  camera:
    - RandomHorizontalFlip: {p: 0.5}
    - RandomAffine: {degrees: 3, translate: [0.04, 0.04], scale: [1, 1.2], p: 0.8}
    - ColorJitter: {brightness: 0.3, contrast: 0.3, saturation: 0.3, hue: 0.02, p: 1}

splits:
  train:
    - {from: soiled, copies: "${copies}", augment: camera}

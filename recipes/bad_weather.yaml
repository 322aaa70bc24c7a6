# yaml-language-server: $schema=recipe.schema.json
# Street scenes in fog, night, sun glare, rain and snow, from images/ and masks/ folders:
#   synthgen build recipes/bad_weather.yaml --set source=PATH --set classes=FILE --set ignore=ID --save
name: bad_weather
seed: 0

vars:
  source: null # images/ and masks/
  format: masks # or cityscapes, camvid, bdd100k...: `synthgen inspect PATH` names it
  classes: null # a file of class names in id order, unless the source has a classes.txt
  ignore: null # the masks' void id, unless it is 255
  severity: [1, 2, 3, 4, 5]

sources:
  streets: {format: "${format}", path: "${source}", classes: "${classes}", ignore: "${ignore}"}

generators:
  weathered: {type: weather, from: streets, severity: "${severity}"}
  overcast: {type: weather, from: streets, kinds: [fog], severity: [1, 2]}

augmentations:
  camera:
    - RandomHorizontalFlip: {p: 0.5}
    - ColorJitter: {brightness: 0.2, contrast: 0.2, saturation: 0.2, hue: 0.02, p: 1}
  rain:
    - RandomHorizontalFlip: {p: 0.5}
    - RandomRain: {number_of_drops: [200, 900], drop_height: [5, 20], drop_width: [-4, 4], p: 1}
  snow:
    - RandomHorizontalFlip: {p: 0.5}
    - RandomSnow: {snow_coefficient: [0.2, 0.5], brightness: [1.3, 2], p: 1}

splits:
  train:
    - {from: streets, copies: 2, augment: camera}
    - {from: weathered, copies: 6, augment: camera}
    - {from: overcast, augment: rain}
    - {from: overcast, augment: snow}

# yaml-language-server: $schema=recipe.schema.json
# Any country's signs, from artwork, photos or both, as <class>/<file> folders. Artwork may also be one file a class.
#   synthgen build recipes/country_signs.yaml --set artwork=PATH --set photos=PATH --save
name: country_signs
seed: 0

vars:
  artwork: null
  photos: null
  class_map: {} # the artwork's names to yours, such as {204: stop, 329a: speed_50, "*": null}
  renders: 110000
  generated: 40000
  photo_samples: 8000
  preset: quick

sources:
  photos: {format: folders, path: "${photos}"}

generators:
  rendered: {type: render_signs, artwork: "${artwork}", class_map: "${class_map}", photos: photos}
  gan: {type: dcgan, train_on: [rendered, photos], preset: "${preset}"}

augmentations:
  camera:
    - Resize: {size: [64, 64]}
    - RandomAffine: {degrees: 8, translate: [0.08, 0.08], scale: [0.7, 1.25], shear: 5, padding_mode: border, p: 1}
    - ColorJitter: {brightness: 0.6, contrast: 0.5, saturation: 0.7, hue: 0.025, p: 1}
    - RandomGamma: {gamma: [0.5, 1.6], gain: [1, 1], p: 0.7}
    - RandomRGBShift: {r_shift_limit: 0.05, g_shift_limit: 0.03, b_shift_limit: 0.05, p: 0.7}
    - RandomGaussianBlur: {kernel_size: [9, 9], sigma: [0.3, 2.2], p: 0.5}
    - RandomGaussianNoise: {std: 0.01, p: 0.5}

splits:
  train:
    - {from: rendered, count: "${renders}"}
    - {from: gan, count: "${generated}"}
    - {from: photos, count: "${photo_samples}", augment: camera}

output: {quality: 97} # above 95, JPEG keeps the colour fringes of far signs

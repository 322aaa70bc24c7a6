# yaml-language-server: $schema=recipe.schema.json
# The experiment of "Improving benchmarks for autonomous vehicles testing using synthetically generated images":
# ten classes of German, Belgian and Chinese signs. Unpack each dataset as it is downloaded, then:
#   synthgen build recipes/superset_signs.yaml --set gtsrb=PATH --set belgiumts=PATH --set tsrd=PATH --save
#   synthgen evaluate recipes/superset_signs.yaml
name: superset_signs
seed: 0

vars:
  gtsrb: null
  belgiumts: null
  tsrd: null

classes: [closed_to_all, no_entry, stop, speed_30, speed_50, speed_70, speed_100, end_of_restrictions, priority_road, give_way]

# Which of a dataset's classes is which of the ten is model-labelled, from its images.
sources:
  gtsrb:
    format: gtsrb
    path: ${gtsrb}
    split: &shares {train: 0.8, test: 0.2} # the paper tests on a tenth, which is few signs once tracks stay whole
    class_map:
      15: closed_to_all
      17: no_entry
      14: stop
      1: speed_30
      2: speed_50
      4: speed_70
      7: speed_100
      32: end_of_restrictions
      12: priority_road
      13: give_way
      "*": null
  belgiumts: # its class 32 mixes all speed limits, so it gives none
    format: belgiumts
    path: ${belgiumts}
    split: *shares
    class_map: {28: closed_to_all, 22: no_entry, 21: stop, 61: priority_road, 19: give_way, "*": null}
  tsrd:
    format: tsrd
    path: ${tsrd}
    split: *shares
    class_map: {53: closed_to_all, 55: no_entry, 52: stop, 2: speed_30, 4: speed_50, 6: speed_70, 56: give_way, "*": null}

generators:
  gan: {type: dcgan, train_on: [gtsrb, belgiumts, tsrd]}

augmentations:
  classical:
    - Resize: {size: [64, 64]}
    - RandomAffine: {degrees: 8, translate: [0.08, 0.08], scale: [0.7, 1.25], shear: 5, padding_mode: border, p: 1}
    - ColorJitter: {brightness: 0.6, contrast: 0.5, saturation: 0.7, hue: 0.025, p: 1}
    - RandomGamma: {gamma: [0.5, 1.6], gain: [1, 1], p: 0.7}
    - RandomRGBShift: {r_shift_limit: 0.05, g_shift_limit: 0.03, b_shift_limit: 0.05, p: 0.7}
    - RandomGaussianBlur: {kernel_size: [9, 9], sigma: [0.3, 2.2], p: 0.5}
    - RandomGaussianNoise: {std: 0.01, p: 0.5}

splits:
  train:
    - {from: gtsrb}
    - {from: belgiumts}
    - {from: tsrd}
    - {from: gtsrb, copies: 10, augment: classical}
    - {from: belgiumts, copies: 10, augment: classical}
    - {from: tsrd, copies: 10, augment: classical}
    - {from: gan, count: 20000}
  test:
    - {from: gtsrb}
    - {from: belgiumts}
    - {from: tsrd}

arms:
  # The paper's three. Only the last of them sees Belgian and Chinese photos.
  gtsrb: [gtsrb]
  gtsrb_classical: [gtsrb, gtsrb+classical]
  superset_gan: [gtsrb, belgiumts, tsrd, gan]
  # The fair comparison: the GAN's photos without the GAN.
  superset_classical: [gtsrb, belgiumts, tsrd, gtsrb+classical, belgiumts+classical, tsrd+classical]
  everything: [gtsrb, belgiumts, tsrd, gtsrb+classical, belgiumts+classical, tsrd+classical, gan]

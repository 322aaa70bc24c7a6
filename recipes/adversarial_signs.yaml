# yaml-language-server: $schema=recipe.schema.json
# Signs that are clean, noisy and attacked, and a table of training on each against testing on each:
#   synthgen evaluate recipes/adversarial_signs.yaml --set photos=PATH
name: adversarial_signs
seed: 0

vars:
  photos: null # real signs to test on, as <class>/<file>. Without them, the test is on further renders.
  artwork: lithuania
  classes: # null takes all that the artwork has
    [closed_to_all, no_entry, stop, speed_30, speed_50, speed_70, speed_100, end_of_restrictions, priority_road, give_way]
  model: null # your classifier's weights, to attack in place of the reference one
  epsilon: 8 # levels of 255
  steps: 20 # of PGD

classes: ${classes}

sources:
  photos: {format: folders, path: "${photos}"}

generators:
  rendered: {type: render_signs, artwork: "${artwork}"}
  noisy: {type: adversarial, from: rendered, method: noise, epsilon: "${epsilon}"}
  attacked:
    {type: adversarial, from: rendered, train_on: rendered, model: "${model}", epsilon: "${epsilon}", steps: "${steps}"}
  noisy_photos: {type: adversarial, from: photos, method: noise, epsilon: "${epsilon}"}
  attacked_photos:
    {type: adversarial, from: photos, train_on: rendered, model: "${model}", epsilon: "${epsilon}", steps: "${steps}"}

splits:
  train:
    - {from: rendered, count: 4000}
    - {from: noisy, count: 4000}
    - {from: attacked, count: 4000}
  test:
    - {from: rendered, count: 500}
    - {from: noisy, count: 500}
    - {from: attacked, count: 500}
  test_photos:
    - {from: photos}
    - {from: noisy_photos}
    - {from: attacked_photos}

arms: # evaluate adds `hardened`, which is attacked afresh in each step
  clean: [rendered]
  noisy: [noisy]
  adversarial: [attacked]

output: {image: png} # JPEG would change the pixels by more than epsilon

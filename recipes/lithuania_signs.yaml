# yaml-language-server: $schema=recipe.schema.json
# Lithuanian road signs for a classifier, from the bundled artwork alone.
name: lithuania_signs
seed: 0

generators:
  rendered: {type: render_signs, artwork: lithuania}
  gan: {type: dcgan, train_on: [rendered]}

splits:
  train:
    - {from: rendered, count: 96000}
    - {from: gan, count: 24000}

output: {quality: 97} # above 95, JPEG keeps the colour fringes of far signs

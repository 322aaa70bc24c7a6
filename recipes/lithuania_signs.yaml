# yaml-language-server: $schema=recipe.schema.json
# Lithuanian road signs for a classifier, from the bundled artwork alone.
name: lithuania_signs
seed: 0

generators:
  rendered:
    type: render_signs
    artwork: lithuania
    # Speed limits differ by one digit, and these other four are the costliest to miss. The rest get 2 to 10.
    weights: {"speed_*": 12, stop: 5, give_way: 5, priority_road: 5, no_entry: 5}
  gan: {type: dcgan, train_on: [rendered]}

splits:
  train:
    - {from: rendered, count: 96000}
    - {from: gan, count: 24000}

output: {quality: 97} # above 95, JPEG keeps the colour fringes of far signs

# yaml-language-server: $schema=recipe.schema.json
# Lithuanian road signs for a classifier, from the bundled artwork alone.
name: lithuania_signs
seed: 0

generators:
  rendered:
    type: render_signs
    artwork: lithuania
    weights: # shares of the samples; a class that is not named gets 2 to 10
      "speed_*": 14 # they differ by one digit
      # The ten classes of the DCGAN paper are favoured. Put the ones that matter to you in their place.
      "speed_[357]0": 30
      speed_100: 30
      closed_to_all: 8
      end_of_restrictions: 8
      give_way: 8
      no_entry: 8
      priority_road: 8
      stop: 8
  gan: {type: dcgan, train_on: [rendered], preset: quick}

splits:
  train:
    - {from: rendered, count: 96000}
    - {from: gan, count: 24000}

output: {quality: 97} # above 95, JPEG keeps the colour fringes of far signs

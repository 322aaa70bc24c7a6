# yaml-language-server: $schema=recipe.schema.json
# Each KITTI frame clean, with one sensor corrupted and with both, for `synthgen score`:
#   synthgen build recipes/kitti_robustness.yaml --set source=PATH --save
name: kitti_robustness
seed: 0

vars:
  source: null # a folder with training/image_2, label_2, velodyne and calib

sources:
  frames: {format: kitti, path: "${source}", read: [boxes, lidar]}

generators:
  faulty: {type: sensor_faults, from: frames, faults: [gaussian, downsample], level: 5, keep_every: 4}

# If the source has ImageSets/val.txt, add 'val: [{from: faulty}]', and score that split.
splits:
  train:
    - {from: faulty}

output: {image: png, shard_size: 200} # a sample takes about 2 MB

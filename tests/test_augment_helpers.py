"""What the augmentation tests share. It holds no tests itself."""

import cv2
import numpy as np

from synthgen.augment.augmenter import Augmenter
from synthgen.augment.steps import parse_pipeline
from synthgen.sample import IGNORE, Objects, Sample, Symmetry

NO_SYMMETRY = Symmetry()

# Arguments that make each operation do something on a small image. The others run on their defaults.
EXAMPLES = {
    "RandomRotation90": {"times": [1, 3]},
    "RandomRain": {"number_of_drops": [20, 20], "drop_height": [1, 1], "drop_width": [-1, 1]},
    "Resize": {"size": [40, 88]},
    "LongestMaxSize": {"max_size": 50},
    "SmallestMaxSize": {"max_size": 70},
    "RandomResizedCrop": {"size": [56, 56], "scale": [0.4, 1]},
    "CenterCrop": {"size": [31, 40]},
    "RandomCrop": {"size": [40, 50], "padding": 6},
    "PadTo": {"size": [60, 56]},
    "RandomAffine": {"degrees": 25, "translate": [0.2, 0.1], "scale": [0.8, 1.2], "shear": 10},
    "RandomRotation": {"degrees": 40},
    "RandomShear": {"shear": [-20, 20, -10, 10]},
    "RandomTranslate": {"translate_x": [-0.3, 0.3], "translate_y": [0, 0.2]},
    "RandomElasticTransform": {"kernel_size": [21, 21], "sigma": [8, 8], "alpha": [2, 2]},
    "RandomFisheye": {"center_x": [-0.3, 0.3], "center_y": [-0.3, 0.3], "gamma": [1.5, 2]},
    "ColorJitter": {"brightness": 0.3, "contrast": 0.3, "saturation": 0.3, "hue": [0.03, 0.2]},
    "ColorJiggle": {"brightness": 0.3, "contrast": 0.3, "saturation": 0.3, "hue": 0.1},
    "RandomBrightness": {"brightness": [0.6, 1.4]},
    "RandomContrast": {"contrast": [0.5, 1.6]},
    "RandomSaturation": {"saturation": [0.3, 2]},
    "RandomHue": {"hue": [-0.5, 0.5]},
    "RandomGamma": {"gamma": [0.5, 2], "gain": [0.8, 1.3]},
    "RandomGaussianBlur": {"kernel_size": [3, 7], "sigma": [0.3, 2]},
    "RandomMotionBlur": {"kernel_size": 5, "angle": 180, "direction": 1},
    "RandomGaussianNoise": {"std": 0.05},
}

# Stripes of three classes, each in its own primary colour, around a boxed object of a fourth in white.
CLASS_COLOURS = np.array([[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255]], np.uint8)
OBJECT = 3


def parsed(raw):
    mistakes = []
    pipeline = parse_pipeline(raw, (), mistakes)
    assert mistakes == []
    return pipeline


def always(name, **arguments):
    return {name: EXAMPLES.get(name, {}) | arguments | {"p": 1}}


def augment(raw, samples, symmetry=NO_SYMMETRY, seed=0):
    return Augmenter(parsed(raw), symmetry)(samples, np.random.default_rng(seed))


def frozen(array):
    array.flags.writeable = False
    return array


def photo(height=48, width=64, seed=0):
    """Smooth and colourful, with parts that are burnt out and parts that are black."""
    coarse = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    return frozen(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC))


def scene(height=48, width=64, box=(14, 10, 36, 30), with_box=True):
    """A sample whose image shows its mask and its box."""
    rows, columns = np.mgrid[:height, :width]
    mask = ((rows // 16 + columns // 20) % 3).astype(np.uint8)
    left, top, right, bottom = box
    mask[top:bottom, left:right] = OBJECT
    objects = Objects(frozen(np.array([box], np.float32)), frozen(np.array([OBJECT]))) if with_box else None
    return Sample(frozen(CLASS_COLOURS[mask]), mask=frozen(mask), objects=objects)


def assert_mask_shows_image(sample, black_is_ignored=True):
    """Every pixel that has exactly a class's colour has that class, and every black one is ignored."""
    assert sample.mask.shape == sample.image.shape[:2]
    assert set(np.unique(sample.mask)) <= {*range(len(CLASS_COLOURS)), IGNORE}
    for class_id, colour in enumerate(CLASS_COLOURS):
        shown = sample.mask[(sample.image == colour).all(axis=2)]
        assert np.isin(shown, [class_id] if black_is_ignored else [class_id, IGNORE]).all()
    if black_is_ignored:
        assert (sample.mask[~sample.image.any(axis=2)] == IGNORE).all()


def box_of(pixels):
    rows, columns = np.nonzero(pixels)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])

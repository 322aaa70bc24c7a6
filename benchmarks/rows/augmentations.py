"""Each augmentation alone, on decoded images. Scenes have a mask."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks.inputs import Inputs, Options
from benchmarks.pictures import CLASSES, LARGE, SIGNS, Size, pictures
from benchmarks.rows import SIZES, Row
from benchmarks.timing import OURS, Side, Sides
from synthgen.augment.pipeline import possible_operations
from synthgen.augment.steps import parse_pipeline
from synthgen.options import Mistake
from synthgen.sample import Sample, Symmetry
from synthgen.seeds import rng_for

Call = tuple[str, Options]


class Case(NamedTuple):
    """An operation's arguments, and the nearest transforms of Albumentations and torchvision."""

    arguments: Options
    albumentations: Call | None = None
    torchvision: Call | None = None


def _call(name: str, /, **arguments: Any) -> Call:
    return name, arguments


def _case(albumentations: Call | None, torchvision: Call | None = None, /, **arguments: Any) -> Case:
    return Case(arguments, albumentations, torchvision)


def _jitter(**given: float) -> tuple[Call, Call]:
    return ("ColorJitter", dict.fromkeys(("brightness", "contrast", "saturation", "hue"), 0) | given), (
        "ColorJitter",
        given,
    )


def _cases(size: Size) -> dict[str, Case]:
    cut = {"height": size.height * 3 // 4, "width": size.width * 3 // 4}
    smaller, larger = list(cut.values()), [size.height * 5 // 4, size.width * 5 // 4]
    bilinear, void = {"interpolation": 2}, {"fill_mask": 255}
    jitter = {"brightness": 0.3, "contrast": 0.3, "saturation": 0.3, "hue": 0.02}
    light = _call("RandomBrightnessContrast", brightness_limit=0.3, contrast_limit=0)
    gain = _call("RandomBrightnessContrast", brightness_limit=0, contrast_limit=0.3)
    drops = max(size.width * size.height // 600, 1)  # as many as Albumentations draws
    return {
        "RandomHorizontalFlip": _case(_call("HorizontalFlip"), _call("RandomHorizontalFlip", p=1)),
        "RandomVerticalFlip": _case(_call("VerticalFlip"), _call("RandomVerticalFlip", p=1)),
        "RandomRotation90": _case(_call("RandomRotate90"), times=[0, 3]),
        "Resize": _case(("Resize", cut), _call("Resize", size=smaller, antialias=False), size=smaller),
        "LongestMaxSize": _case(_call("LongestMaxSize", max_size=cut["width"]), max_size=cut["width"]),
        "SmallestMaxSize": _case(_call("SmallestMaxSize", max_size=cut["height"]), max_size=cut["height"]),
        "RandomResizedCrop": _case(
            _call("RandomResizedCrop", size=smaller),
            _call("RandomResizedCrop", size=smaller, antialias=False),
            size=smaller,
        ),
        "CenterCrop": _case(("CenterCrop", cut), _call("CenterCrop", size=smaller), size=smaller),
        "RandomCrop": _case(("RandomCrop", cut), _call("RandomCrop", size=smaller), size=smaller),
        "PadTo": _case(_call("PadIfNeeded", min_height=larger[0], min_width=larger[1], **void), size=larger),
        "RandomErasing": _case(("Erasing", void)),
        "RandomAffine": _case(
            _call("Affine", rotate=(-10, 10), translate_percent=(-0.1, 0.1), scale=(0.9, 1.1), **void),
            _call("RandomAffine", degrees=10, translate=(0.1, 0.1), scale=(0.9, 1.1), **bilinear),
            degrees=10,
            translate=[0.1, 0.1],
            scale=[0.9, 1.1],
        ),
        "RandomRotation": _case(_call("Rotate", limit=15, **void), degrees=15),
        "RandomShear": _case(_call("Affine", shear=(-10, 10), **void), shear=[-10, 10, -10, 10]),
        "RandomTranslate": _case(
            _call("Affine", translate_percent=(-0.1, 0.1), **void), translate_x=0.1, translate_y=0.1
        ),
        "RandomPerspective": _case(_call("Perspective", scale=(0.02, 0.08), **void), distortion_scale=0.15),
        "RandomElasticTransform": _case(
            _call("ElasticTransform", alpha=50, sigma=6, approximate=True), kernel_size=17, sigma=[6, 6]
        ),
        "RandomFisheye": _case(
            _call("OpticalDistortion", mode="fisheye"), center_x=[-0.3, 0.3], center_y=[-0.3, 0.3], gamma=[0.9, 1]
        ),
        "RandomGridDistortion": _case(_call("GridDistortion")),
        "RandomThinPlateSpline": _case(_call("ThinPlateSpline", num_control_points=2)),
        "RandomJigsaw": _case(_call("RandomGridShuffle", grid=(4, 4))),
        "ColorJitter": _case(*_jitter(**jitter), **jitter),
        "ColorJiggle": _case(*_jitter(**jitter), **jitter),
        "RandomBrightness": _case(light, brightness=0.3),
        "RandomContrast": _case(gain, contrast=0.3),
        "RandomSaturation": _case(*_jitter(saturation=0.3), saturation=0.3),
        "RandomHue": _case(*_jitter(hue=0.1), hue=0.1),
        "RandomGamma": _case(_call("RandomGamma"), gamma=[0.8, 1.2]),
        "RandomGrayscale": _case(_call("ToGray"), _call("RandomGrayscale", p=1)),
        "RandomRGBShift": _case(_call("RGBShift")),
        "RandomInvert": _case(_call("InvertImg"), _call("RandomInvert", p=1)),
        "RandomAutoContrast": _case(_call("AutoContrast", method="pil"), _call("RandomAutocontrast", p=1)),
        "RandomChannelDropout": _case(_call("ChannelDropout")),
        "RandomChannelShuffle": _case(_call("ChannelShuffle"), _call("RandomChannelPermutation")),
        "RandomClahe": _case(_call("CLAHE"), clip_limit=[1, 4]),
        "RandomEqualize": _case(_call("Equalize")),
        "RandomPlanckianJitter": _case(_call("PlanckianJitter")),
        "RandomPosterize": _case(_call("Posterize"), _call("RandomPosterize", bits=4, p=1), bits=[4, 4]),
        "RandomSolarize": _case(_call("Solarize"), _call("RandomSolarize", threshold=128, p=1)),
        "RandomGaussianIllumination": _case(_call("Illumination", mode="gaussian")),
        "RandomLinearIllumination": _case(_call("Illumination", mode="linear")),
        "RandomLinearCornerIllumination": _case(_call("Illumination", mode="corner")),
        "RandomPlasmaBrightness": _case(_call("PlasmaBrightnessContrast", contrast_range=(0, 0))),
        "RandomPlasmaContrast": _case(_call("PlasmaBrightnessContrast", brightness_range=(0, 0))),
        "RandomPlasmaShadow": _case(_call("PlasmaShadow")),
        "RandomRain": _case(_call("RandomRain"), number_of_drops=[drops, drops]),
        "RandomSnow": _case(_call("RandomSnow")),
        "RandomGaussianBlur": _case(
            _call("GaussianBlur", blur_limit=(5, 5), sigma_limit=(0.3, 1.5)), kernel_size=5, sigma=[0.3, 1.5]
        ),
        "RandomBoxBlur": _case(_call("Blur", blur_limit=(3, 3))),
        "RandomMotionBlur": _case(_call("MotionBlur", blur_limit=(7, 7)), kernel_size=7, angle=180, direction=1),
        "RandomMedianBlur": _case(_call("MedianBlur", blur_limit=(3, 3))),
        "RandomSharpness": _case(_call("Sharpen")),
        "RandomGaussianNoise": _case(_call("GaussNoise", std_range=(0.02, 0.02)), std=0.02),
        "RandomSaltAndPepperNoise": _case(_call("SaltAndPepper")),
        "RandomJPEG": _case(
            _call("ImageCompression", quality_range=(30, 70)), _call("JPEG", quality=(30, 70)), jpeg_quality=[30, 70]
        ),
    }


def _sides(name: str, size: Size, inputs: Inputs) -> Sides:
    from benchmarks.peers import transforms
    from synthgen.augment.augmenter import Augmenter

    case, mistakes, rng = _cases(size)[name], list[Mistake](), rng_for(0, name)
    pipeline = parse_pipeline([{name: case.arguments | {"p": 1}}], (), mistakes)
    assert not mistakes, mistakes
    itself = {number: number for number in range(len(CLASSES))}
    augmenter = Augmenter(pipeline, Symmetry(itself, itself))
    samples = [
        Sample(picture.image, picture.label) if size == SIGNS else Sample(picture.image, mask=picture.mask)
        for picture in pictures(inputs.data, size, 64 if size == SIGNS else 1)
    ]
    peers: dict[str, Callable[[list[Sample]], int]] = {}
    if case.albumentations:
        peers["Albumentations"] = transforms.in_albumentations(case.albumentations)
    if case.torchvision:
        peers["torchvision"] = transforms.in_torchvision(*case.torchvision)
    if size == SIGNS:  # on a large frame it has no batch to gain from, and takes seconds
        in_full = dict(next(possible_operations(pipeline)).arguments)  # kornia takes fewer short forms
        peers["kornia"] = transforms.in_kornia(name, {key: in_full[key] for key in case.arguments})
    ours: Side = lambda: len([np.ascontiguousarray(sample.image) for sample in augmenter(samples, rng)])  # noqa: E731
    return {OURS: ours} | {peer: partial(transform, samples) for peer, transform in peers.items()}


ROWS = [
    Row(name, partial(_sides, name, size), column)
    for name in _cases(SIGNS)
    for column, size in zip(SIZES, (SIGNS, LARGE), strict=True)
]

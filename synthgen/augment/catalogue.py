"""kornia's 2D augmentations, written down so that a recipe is checked without importing torch.

A test holds the names, arguments and defaults to the installed kornia.
"""

from typing import Final

from synthgen.augment.kinds import Choice, Fixed, Flag, Kind, Lone, Number, Numbers, around, span, spread, twice

REQUIRED: Final = object()
Argument = tuple[Kind, object]  # its kind and its default
Signature = dict[str, Argument]

UNIT = Number(0, 1)
SIGNED_UNIT = Number(-1, 1)
HALF = Number(-0.5, 0.5)
NON_NEGATIVE = Number(0)
POSITIVE = Number(0, above_low=True)
FLAG = Flag()
SIDE = Number(1, 16384, whole=True)
OFFSET = Number(-SIDE.high, SIDE.high, whole=True)
CELLS = Number(1, 1024, whole=True)
ODD = Number(1, 1023, whole=True, odd=True)
SLANT = Number(-89, 89)
TEMPERATURE = Number(0, 24, whole=True)

SIZE = Numbers(SIDE, "[height, width]", lone=twice(SIDE))
GRID = Numbers(CELLS, "[rows, columns]")
KERNEL = Numbers(ODD, "[height, width]", lone=twice(ODD))
DEGREES = spread(0, Number(-360, 360))
FACTOR = spread(1, NON_NEGATIVE)
BRIGHTNESS = spread(1, Number(0, 2))
HUE = spread(0, HALF)
FRACTION = span(UNIT, twice(UNIT))
COLOUR = Numbers(UNIT, "[red, green, blue]", (3,), Lone(UNIT, lambda grey: (grey,) * 3))
RANGE_PER_AXIS = "[low, high] or [x_low, x_high, y_low, y_high]"
SHEAR = Numbers(SLANT, RANGE_PER_AXIS, (2, 4), around(0, SLANT), ranges=True)
PADDING = Numbers(OFFSET, "[x, y] or [left, top, right, bottom]", (2, 4), twice(OFFSET))
INTERPOLATION = Choice(("nearest", "bilinear", "bicubic"), numbered=True)
BORDER = Choice(("constant", "reflect", "replicate", "circular"), numbered=True)
OUTSIDE = Choice(("zeros", "border", "reflection"), numbered=True)
SIGN = (span(SIGNED_UNIT, twice(SIGNED_UNIT)), (-1, 1))
ROUGHNESS = (span(UNIT), (0.1, 0.7))
CROPPING_MODE = (Choice(("slice", "resample")), "slice")

PER_SAMPLE = "every sample draws on its own"
# These steer kornia's batches, which a dataset does not have. They are checked and then forgotten.
BATCH_ARGUMENTS: Signature = {
    "same_on_batch": (Fixed(False, PER_SAMPLE), False),
    "p_batch": (Fixed(1, PER_SAMPLE), 1),
    "keepdim": (FLAG, False),
}


def _takes(p: float, **arguments: Argument) -> Signature:
    return arguments | {"p": (UNIT, p)}


def _resamples(p: float, corners: bool, **arguments: Argument) -> Signature:
    return _takes(p, **arguments, resample=(INTERPOLATION, "bilinear"), align_corners=(FLAG, corners))


def _resizes(**arguments: Argument) -> Signature:
    # kornia aligns corners by default, which stretches the picture against the pixel edges that boxes are given in.
    return _resamples(1, False, **arguments)


def _jitters(brightness: Kind) -> Signature:
    order = Numbers(Number(0, 3, whole=True), "a list of steps from 0 to 3", (1, 2, 3, 4), distinct=True)
    return _takes(
        1, brightness=(brightness, 0), contrast=(FACTOR, 0), saturation=(FACTOR, 0), hue=(HUE, 0), order=(order, None)
    )


OPERATIONS: dict[str, Signature] = {
    # Flips, sizes and crops
    "RandomHorizontalFlip": _takes(0.5),
    "RandomVerticalFlip": _takes(0.5),
    "RandomRotation90": _resamples(0.5, True, times=(span(Number(-3, 3, whole=True)), REQUIRED)),
    "Resize": _resizes(
        size=(Numbers(SIDE, "[height, width]", lone=Lone(SIDE, int)), REQUIRED),
        side=(Choice(("short", "long", "vert", "horz")), "short"),
        antialias=(FLAG, False),
    ),
    "LongestMaxSize": _resizes(max_size=(SIDE, REQUIRED)),
    "SmallestMaxSize": _resizes(max_size=(SIDE, REQUIRED)),
    "RandomResizedCrop": _resizes(
        size=(SIZE, REQUIRED),
        scale=(span(POSITIVE), (0.08, 1)),
        ratio=(span(POSITIVE), (3 / 4, 4 / 3)),
        cropping_mode=CROPPING_MODE,
    ),
    "CenterCrop": _resamples(1, True, size=(SIZE, REQUIRED), cropping_mode=CROPPING_MODE),
    "RandomCrop": _resamples(
        1,
        True,
        size=(SIZE, REQUIRED),
        padding=(PADDING, None),
        pad_if_needed=(FLAG, False),
        fill=(COLOUR, 0),
        padding_mode=(BORDER, "constant"),
        cropping_mode=CROPPING_MODE,
    ),
    "PadTo": _takes(
        1, size=(SIZE, REQUIRED), pad_mode=(BORDER, "constant"), pad_value=(COLOUR, 0), crop_if_exceeds=(FLAG, True)
    ),
    "RandomErasing": _takes(
        0.5, scale=(span(NON_NEGATIVE), (0.02, 0.33)), ratio=(span(POSITIVE), (0.3, 3.3)), value=(UNIT, 0)
    ),
    # Warps that keep lines straight
    "RandomAffine": _resamples(
        0.5,
        False,
        degrees=(DEGREES, REQUIRED),
        translate=(Numbers(UNIT, "[x, y]", lone=twice(UNIT)), None),
        scale=(Numbers(Number(0, 1000, above_low=True), RANGE_PER_AXIS, (2, 4), ranges=True), None),
        shear=(SHEAR, None),
        padding_mode=(Choice((*OUTSIDE.names, "fill"), numbered=True), "zeros"),
        fill_value=(COLOUR, None),
    ),
    "RandomRotation": _resamples(0.5, True, degrees=(DEGREES, REQUIRED)),
    "RandomShear": _resamples(0.5, False, shear=(SHEAR, REQUIRED), padding_mode=(OUTSIDE, "zeros")),
    "RandomTranslate": _resamples(
        0.5,
        False,
        translate_x=(spread(0, SIGNED_UNIT), None),
        translate_y=(spread(0, SIGNED_UNIT), None),
        padding_mode=(OUTSIDE, "zeros"),
    ),
    "RandomPerspective": _resamples(
        0.5, False, distortion_scale=(UNIT, 0.5), sampling_method=(Choice(("basic", "area_preserving")), "basic")
    ),
    # Warps that do not
    "RandomElasticTransform": _resamples(
        0.5,
        False,
        kernel_size=(KERNEL, (63, 63)),
        sigma=(Numbers(POSITIVE, "a pair of numbers"), (32, 32)),
        alpha=(Numbers(Number(), "a pair of numbers"), (1, 1)),
        padding_mode=(OUTSIDE, "zeros"),
    ),
    "RandomFisheye": _takes(
        0.5,
        center_x=(span(Number()), REQUIRED),
        center_y=(span(Number()), REQUIRED),
        gamma=(span(NON_NEGATIVE), REQUIRED),
    ),
    "RandomGridDistortion": _resamples(
        0.5,
        True,
        num_steps=(CELLS, 5),
        distort_limit=(spread(0, Number(-1)), (-0.3, 0.3)),
        normalized=(FLAG, True),
        padding_mode=(OUTSIDE, "reflection"),
    ),
    "RandomThinPlateSpline": _takes(
        0.5, scale=(NON_NEGATIVE, 0.2), align_corners=(FLAG, False), padding_mode=(OUTSIDE, "zeros")
    ),
    "RandomJigsaw": _takes(
        0.5,
        grid=(GRID, (4, 4)),
        data_keys=(Fixed(None, "masks follow the image by themselves"), None),
        ensure_perm=(FLAG, True),
    ),
    # Colour
    "ColorJitter": _jitters(FACTOR),
    "ColorJiggle": _jitters(BRIGHTNESS),
    "RandomBrightness": _takes(1, brightness=(BRIGHTNESS, (1, 1)), clip_output=(FLAG, True)),
    "RandomContrast": _takes(1, contrast=(FACTOR, (1, 1)), clip_output=(FLAG, True)),
    "RandomSaturation": _takes(1, saturation=(FACTOR, (1, 1))),
    "RandomHue": _takes(1, hue=(HUE, (0, 0))),
    "RandomGamma": _takes(1, gamma=(span(NON_NEGATIVE), (1, 1)), gain=(span(NON_NEGATIVE), (1, 1))),
    "RandomGrayscale": _takes(0.1, rgb_weights=(Numbers(UNIT, "[red, green, blue]", (3,)), None)),
    "RandomRGBShift": _takes(0.5, **{f"{channel}_shift_limit": (spread(0, SIGNED_UNIT), 0.5) for channel in "rgb"}),
    "RandomInvert": _takes(0.5, max_val=(NON_NEGATIVE, 1)),
    "RandomAutoContrast": _takes(1, clip_output=(FLAG, None)),
    "RandomChannelDropout": _takes(0.5, num_drop_channels=(Number(1, 3, whole=True), 1), fill_value=(UNIT, 0)),
    "RandomChannelShuffle": _takes(0.5),
    "RandomClahe": _takes(
        0.5, clip_limit=(span(NON_NEGATIVE), (40, 40)), grid_size=(GRID, (8, 8)), slow_and_differentiable=(FLAG, False)
    ),
    "RandomEqualize": _takes(0.5),
    "RandomPlanckianJitter": _takes(
        0.5,
        mode=(Choice(("blackbody", "cied")), "blackbody"),
        select_from=(Numbers(TEMPERATURE, "a list of positions", tuple(range(1, 26)), twice(TEMPERATURE)), None),
    ),
    "RandomPosterize": _takes(0.5, bits=(span(Number(0, 8), Lone(Number(0, 8), lambda least: (least, 8.0))), 3)),
    "RandomSolarize": _takes(0.5, thresholds=(spread(0.5, UNIT), 0.1), additions=(spread(0, HALF), 0.1)),
    # Light and weather
    "RandomGaussianIllumination": _takes(
        0.5, gain=(FRACTION, (0.01, 0.15)), center=(FRACTION, (0.1, 0.9)), sigma=(FRACTION, (0.2, 1)), sign=SIGN
    ),
    "RandomLinearIllumination": _takes(0.5, gain=(FRACTION, (0.01, 0.2)), sign=SIGN),
    "RandomLinearCornerIllumination": _takes(0.5, gain=(FRACTION, (0.01, 0.2)), sign=SIGN),
    "RandomPlasmaBrightness": _takes(0.5, roughness=ROUGHNESS, intensity=(span(NON_NEGATIVE), (0, 1))),
    "RandomPlasmaContrast": _takes(0.5, roughness=ROUGHNESS),
    "RandomPlasmaShadow": _takes(
        0.5, roughness=ROUGHNESS, shade_intensity=(span(SIGNED_UNIT), (-1, 0)), shade_quantity=(span(UNIT), (0, 1))
    ),
    "RandomRain": _takes(
        0.5,
        number_of_drops=(span(Number(0, 100_000, whole=True)), (1000, 2000)),
        drop_height=(span(SIDE), (5, 20)),
        drop_width=(span(OFFSET), (-5, 5)),
    ),
    "RandomSnow": _takes(1, snow_coefficient=(span(UNIT), (0.5, 0.5)), brightness=(span(Number(1)), (2, 2))),
    # Blur, noise and compression
    "RandomGaussianBlur": _takes(
        0.5,
        kernel_size=(KERNEL, REQUIRED),
        sigma=(span(NON_NEGATIVE), REQUIRED),
        border_type=(BORDER, "reflect"),
        separable=(FLAG, True),
    ),
    "RandomBoxBlur": _takes(
        0.5, kernel_size=(KERNEL, (3, 3)), border_type=(BORDER, "reflect"), normalized=(FLAG, True)
    ),
    "RandomMotionBlur": _takes(
        0.5,
        kernel_size=(span(Number(3, ODD.high, whole=True), twice(Number(3, ODD.high, whole=True, odd=True))), REQUIRED),
        angle=(DEGREES, REQUIRED),
        direction=(spread(0, SIGNED_UNIT), REQUIRED),
        border_type=(BORDER, "constant"),
        resample=(INTERPOLATION, "nearest"),
    ),
    "RandomMedianBlur": _takes(0.5, kernel_size=(KERNEL, (3, 3))),
    "RandomSharpness": _takes(0.5, sharpness=(spread(0, NON_NEGATIVE), 0.5)),
    "RandomGaussianNoise": _takes(0.5, mean=(SIGNED_UNIT, 0), std=(NON_NEGATIVE, 1)),
    "RandomSaltAndPepperNoise": _takes(0.5, amount=(FRACTION, (0.01, 0.06)), salt_vs_pepper=(FRACTION, (0.4, 0.6))),
    "RandomJPEG": _takes(1, jpeg_quality=(spread(50, Number(1, 100)), 50)),
}

# No matrix describes these, so boxes cannot follow them.
BENDING = frozenset(
    {"RandomElasticTransform", "RandomFisheye", "RandomGridDistortion", "RandomThinPlateSpline", "RandomJigsaw"}
)

REFUSED: dict[str, str] = {
    **dict.fromkeys(
        ("RandomMixUpV2", "RandomCutMixV2", "RandomMosaic", "PatchMix", "RandomTransplantation"),
        "it mixes several samples into one, which then has no single label or origin. Mix batches while training",
    ),
    **dict.fromkeys(
        ("Normalize", "Denormalize"), "its values do not fit the 8-bit images in a shard. Normalise while training"
    ),
    "RandomDissolving": "it downloads and runs a diffusion model, which redraws what the labels describe",
    **dict.fromkeys(
        ("AutoAugment", "RandAugment", "TrivialAugment"),
        "its policy hides warps that labels cannot be checked against. List the operations under one_of",
    ),
    **dict.fromkeys(
        ("AugmentationSequential", "ImageSequential", "PatchSequential", "VideoSequential"),
        "it is a container. The list itself runs in order, and one_of chooses",
    ),
}

"""Fused operations give kornia's pixels for kornia's parameters, and draw parameters as kornia does."""

import io

import kornia.augmentation
import numpy as np
import pytest
import torch
from PIL import Image
from test_augment_helpers import EXAMPLES, NO_SYMMETRY, always, augment, parsed, photo

from synthgen.augment.batch import Batch
from synthgen.augment.fused import FUSED, lights
from synthgen.sample import Sample

HALF_PIXEL = {"align_corners": False}
VARIANTS = [
    ("Resize", {"size": 20, "antialias": True, **HALF_PIXEL}),
    ("Resize", {"size": 50, "side": "horz", "align_corners": True}),
    ("Resize", {"size": [96, 128], "resample": "nearest"}),
    ("Resize", {"resample": "bicubic", **HALF_PIXEL}),
    ("RandomResizedCrop", {"align_corners": True, "cropping_mode": "resample"}),
    ("RandomResizedCrop", {"scale": [0.9, 1], "ratio": [0.5, 0.8], **HALF_PIXEL}),
    ("RandomCrop", {"padding": [1, 2, 3, 4], "padding_mode": "reflect"}),
    ("RandomCrop", {"size": [56, 50], "padding": [2, 3], "pad_if_needed": True, "fill": 0.5}),
    ("PadTo", {"pad_mode": "replicate", "crop_if_exceeds": False}),
    ("RandomErasing", {"ratio": [1.5, 3], "value": 0.5}),
    ("RandomAffine", {"scale": [0.7, 0.9, 1.1, 1.3], "shear": [0, 9, -20, 0], "padding_mode": "border"}),
    ("RandomAffine", {"padding_mode": "reflection"}),
    ("RandomAffine", {"padding_mode": "reflection", "align_corners": True}),
    ("RandomAffine", {"padding_mode": "fill", "fill_value": [0.2, 0.4, 1]}),
    ("RandomRotation", {"degrees": [10, 30], "resample": "bicubic"}),
    ("RandomRotation", {"resample": "nearest"}),
    ("RandomPerspective", {"distortion_scale": 0.3, "sampling_method": "area_preserving", "align_corners": True}),
    ("ColorJitter", {"hue": 0, "order": [0, 1, 2]}),
    ("ColorJitter", {"brightness": 1.5, "hue": 0, "order": [2, 1, 0]}),
    ("RandomRain", {"drop_height": [2, 20], "drop_width": [-12, 12]}),
    ("RandomSnow", {"snow_coefficient": [0.1, 0.9], "brightness": [1, 4]}),
    ("RandomBrightness", {"brightness": 0.2}),
    ("RandomGrayscale", {"rgb_weights": [0.5, 0.1, 0.4]}),
    ("RandomGaussianBlur", {"kernel_size": 5, "border_type": "circular"}),
    ("RandomGaussianBlur", {"border_type": "constant"}),
    ("RandomBoxBlur", {"kernel_size": [3, 7], "normalized": False, "border_type": "replicate"}),
    ("RandomMotionBlur", {"kernel_size": [4, 10], "resample": "bilinear", "border_type": "reflect"}),
    ("RandomMedianBlur", {"kernel_size": [7, 7]}),
    ("RandomMedianBlur", {"kernel_size": [3, 5]}),
    ("RandomSharpness", {"sharpness": [1, 3]}),
    ("RandomPosterize", {"bits": [0, 2]}),
    ("RandomPosterize", {"bits": [2.2, 5.7]}),
    ("RandomChannelDropout", {"num_drop_channels": 2, "fill_value": 0.3}),
    ("RandomPlanckianJitter", {"mode": "CIED", "select_from": [0, 7, 22]}),
    ("RandomElasticTransform", {"kernel_size": [9, 31], "sigma": [3, 9], "alpha": [1, 3], "align_corners": True}),
    ("RandomElasticTransform", {"padding_mode": "reflection", "resample": "nearest"}),
    ("RandomGridDistortion", {"normalized": False, "padding_mode": "zeros", "align_corners": False}),
    ("RandomThinPlateSpline", {"align_corners": True, "padding_mode": "border"}),
    ("RandomJigsaw", {"grid": [2, 4]}),
]
RESIZING = ("Resize", "LongestMaxSize", "SmallestMaxSize", "RandomResizedCrop")
# kornia's parameters for these are whole fields, so their results are compared as distributions.
BY_RESULT = [*lights.FUSED, "RandomSaltAndPepperNoise"]
APART = [*BY_RESULT, "RandomGaussianNoise", "RandomJPEG", "RandomClahe"]
CASES = [(name, HALF_PIXEL if name in RESIZING else {}) for name in FUSED if name not in APART] + VARIANTS


def kornia_module(name, changes):
    """Built from the arguments as a recipe gives them, so that synthgen's reading of them is tested too."""
    given = {key: tuple(v) if isinstance(v, list) else v for key, v in (EXAMPLES.get(name, {}) | changes).items()}
    for key in given if name == "RandomFisheye" else given.keys() & {"rgb_weights"}:
        given[key] = torch.tensor(given[key])
    if "select_from" in given:
        given["select_from"] = list(given["select_from"])
    return getattr(kornia.augmentation, name)(**given, **({} if name == "PadTo" else {"p": 1.0}))


def our_arguments(name, changes):
    return dict(parsed([always(name, **changes)])[0].arguments)


def in_our_terms(name, changes, parameters, sizes):
    theirs = {key: value.numpy() for key, value in parameters.items() if key != "forward_input_shape"}
    theirs = {key: value.astype(float) if value.dtype.kind == "f" else value for key, value in theirs.items()}
    if "src" in theirs and name != "RandomThinPlateSpline":
        first, last = theirs["src"][:, 0], theirs["src"][:, 2]
        padding = theirs.get("padding_size", np.zeros((1, 4)))[:, ::2]
        theirs["window"] = np.concatenate([first - padding, last - first + 1], axis=1).astype(int)
    if name == "RandomErasing":
        theirs["window"] = np.stack([theirs[key] for key in ("xs", "ys", "widths", "heights")], axis=1).astype(int)
    if name == "RandomFisheye":
        theirs = {key: value.ravel() for key, value in theirs.items()}
    if name == "PadTo":  # draws nothing
        theirs = FUSED[name].draw(our_arguments(name, changes), sizes, None)
    if name in ("ColorJitter", "ColorJiggle"):
        theirs["order"] = np.tile(changes.get("order", theirs["order"]), (len(sizes), 1))
    return theirs


def as_tensor(images):
    return torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2) / 255


def differences(steps, images, seed=0):
    """In 8-bit levels, between kornia and synthgen after the same steps with the same parameters."""
    torch.manual_seed(seed)
    batch, rows, expected = Batch(list(map(Sample, images)), NO_SYMMETRY), np.arange(len(images)), as_tensor(images)
    for name, changes in steps:
        module = kornia_module(name, changes)
        parameters = module.forward_parameters(expected.shape)
        expected = module(expected, params=parameters)
        drawn = in_our_terms(name, changes, parameters, batch.sizes(rows))
        FUSED[name].apply(batch, rows, our_arguments(name, changes), drawn)
    actual = as_tensor([draft.image for draft in batch.settled(rows)])
    assert actual.shape == expected.shape
    return 255 * (actual - expected.clamp(0, 1)).abs().numpy()


@pytest.mark.parametrize(("name", "changes"), CASES)
def test_pixels_match(name, changes):
    width = 48 if name == "RandomRotation90" else 64  # kornia turns only squares
    difference = differences([(name, changes)], [photo(48, width, seed) for seed in range(8)])
    assert difference.mean() < 0.5
    # Nearest sampling may break a tie the other way.
    assert np.quantile(difference, 0.999 if changes.get("resample") == "nearest" else 1) < 3


@pytest.mark.parametrize("seed", range(6))
def test_a_small_hue_shift_is_close(seed):
    difference = differences([("ColorJitter", {"hue": 0.02})], [photo(seed=seed) for seed in range(8)], seed)
    assert difference.mean() < 3  # these images are far more saturated than photos
    assert difference.max() < 24


def test_multiplied_colour_matrices_clip_where_kornia_does():
    names = ("RandomContrast", "RandomBrightness", "RandomInvert", "RandomRGBShift", "RandomGrayscale")
    assert differences([(name, {}) for name in names], [photo(seed=seed) for seed in range(16)]).max() < 2


def test_folded_warps_match_kornias_two_passes():
    steps = [("RandomAffine", {"scale": [0.9, 1.3], "shear": None}), ("RandomPerspective", {"distortion_scale": 0.2})]
    difference = differences(steps, [photo(96, 128, seed) for seed in range(16)])
    assert np.median(difference) < 0.5
    assert (difference > 8).mean() < 0.03  # the rims, which one pass draws sharper than two


def test_shrinking_twice_aliases_no_more_than_in_kornia():
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    halve = ("RandomAffine", {"degrees": 0, "translate": None, "scale": [0.5, 0.5], "shear": None})
    assert differences([halve, halve], [noise]).max() < 2


def largest_gap(first, second):
    """Between two cumulative distributions: the Kolmogorov-Smirnov statistic."""
    first, second = np.sort(first.round(4)), np.sort(second.round(4))
    points = np.concatenate([first, second])
    return np.abs(
        first.searchsorted(points, "right") / len(first) - second.searchsorted(points, "right") / len(second)
    ).max()


@pytest.mark.parametrize(("name", "changes"), CASES)
def test_parameters_are_distributed_as_kornias(name, changes):
    size = (2, 3) if name == "RandomElasticTransform" else (48, 64)  # it draws for every pixel
    sizes = np.tile(size, (4000, 1))
    torch.manual_seed(0)
    parameters = kornia_module(name, changes).forward_parameters(torch.Size((len(sizes), 3, *size)))
    theirs = in_our_terms(name, changes, parameters, sizes)
    ours = FUSED[name].draw(our_arguments(name, changes), sizes, np.random.default_rng(0))
    for key in ours.keys() - {"order", "ksize_factor"}:  # kornia draws these two once a batch
        columns = [np.reshape(drawn[key], (len(sizes), -1)).T for drawn in (ours, theirs)]
        # The last column less the first shows whether they are drawn together, as an even scale is.
        for pair in zip(*([*table, table[-1] - table[0]] for table in columns), strict=True):
            assert largest_gap(*pair) < 0.05, key


@pytest.mark.parametrize("name", BY_RESULT)
def test_results_are_distributed_as_kornias(name):
    images = [np.full((9, 12, 3), 100, np.uint8)] * 3000
    torch.manual_seed(0)
    theirs = (255 * kornia_module(name, {})(as_tensor(images))).round().permute(0, 2, 3, 1).numpy()
    ours = np.stack([sample.image for sample in augment([always(name)], list(map(Sample, images)))]).astype(float)
    assert (ours == ours[..., :1]).all()

    def features(images):
        red = images[..., 0]
        return red[:, 0, 0], red[:, 4, 6], red[:, 8, 2] - red[:, 0, 2], (red > 100).sum((1, 2)), (red < 100).sum((1, 2))

    assert max(map(largest_gap, features(ours), features(theirs))) < 0.05


@pytest.mark.parametrize("changes", [{}, {"clip_limit": [1, 4], "grid_size": [3, 7]}])
def test_clahe_is_close(changes):
    """OpenCV blends neighbouring tiles half a pixel off, which shows only where tiles are tiny."""
    difference = differences([("RandomClahe", changes)], [photo(360, 480, seed) for seed in range(3)])
    assert difference.mean() < 1.5
    assert difference.max() < 6


def test_jpeg_is_the_real_codec_and_close_to_kornias_imitation():
    assert differences([("RandomJPEG", {"jpeg_quality": [30, 90]})], [photo(seed=s) for s in range(8)]).mean() < 3
    [sample] = augment([always("RandomJPEG", jpeg_quality=[20, 20])], [Sample(photo())])
    Image.fromarray(photo()).save(file := io.BytesIO(), "JPEG", quality=20)
    assert np.abs(sample.image - np.array(Image.open(file), float)).max() <= 1


def test_orders_and_blur_lengths_are_drawn_for_each_sample():
    sizes, rng = np.tile([8, 8], (2400, 1)), np.random.default_rng(0)
    orders = FUSED["ColorJitter"].draw(our_arguments("ColorJitter", {}), sizes, rng)["order"]
    assert np.unique(orders, axis=0, return_counts=True)[1] == pytest.approx([100] * 24, abs=35)
    motion = FUSED["RandomMotionBlur"].draw(our_arguments("RandomMotionBlur", {"kernel_size": [4, 10]}), sizes, rng)
    assert set(motion["ksize_factor"]) == {5, 7, 9}


def test_noise_is_normal_independent_and_saturates():
    grey, white = (Sample(np.full((64, 64, 3), level, np.uint8)) for level in (100, 255))
    *noisy, burnt = augment([always("RandomGaussianNoise", mean=0.1, std=0.04)], [grey] * 8 + [white])
    noise = np.stack([sample.image.ravel() for sample in noisy]) - 100.0
    expected = np.rint(255 * np.random.default_rng(1).normal(0.1, 0.04, noise.size))
    assert largest_gap(noise.ravel(), expected) < 0.01
    assert np.abs(np.corrcoef([*noise, np.roll(noise[0], 1)]) - np.eye(9)).max() < 0.05
    assert burnt.image.min() > 220

"""Masks, boxes and classes follow the image."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_augment_helpers import (
    OBJECT,
    always,
    assert_mask_shows_image,
    augment,
    box_of,
    parsed,
    photo,
    scene,
)

from synthgen.augment.catalogue import BENDING, OPERATIONS
from synthgen.augment.fused import crops, flips, resizes, warps
from synthgen.augment.steps import label_mistakes
from synthgen.errors import InputError
from synthgen.sample import IGNORE, Sample, Symmetry

RIGID = [name for family in (crops, flips, resizes, warps) for name in family.FUSED]


def assert_box_fits_mask(sample, slack=1.5):
    boxes, shown = sample.objects.boxes, sample.mask == OBJECT
    assert sample.objects.labels.tolist() == [OBJECT] * len(boxes)
    assert (boxes >= 0).all()
    assert (boxes[:, 2:] <= sample.image.shape[1::-1]).all()
    if len(boxes) and shown.any():
        assert boxes[0] == pytest.approx(box_of(shown), abs=slack)
    elif shown.any():
        assert min(np.diff(box_of(shown).reshape(2, 2), axis=0)[0]) <= slack
    elif len(boxes):
        assert min(boxes[0, 2:] - boxes[0, :2]) <= slack


@pytest.mark.parametrize("name", OPERATIONS)
def test_every_operation_keeps_labels_aligned(name):
    pipeline = [always(name)]
    source = scene(with_box=not label_mistakes(parsed(pipeline), frozenset({"objects"})))
    for sample in augment(pipeline, [source] * 6):
        assert (sample.image.dtype, sample.mask.dtype, sample.augmentations) == (np.uint8, np.uint8, (name,))
        assert sample.image.flags.c_contiguous
        if name in RIGID or name in BENDING:
            assert_mask_shows_image(sample)
            assert (sample.mask != IGNORE).mean() > 0.2
        else:
            assert np.array_equal(sample.mask, source.mask)
        if source.objects:
            assert_box_fits_mask(sample)


@pytest.mark.parametrize("name", ["RandomAffine", "RandomThinPlateSpline"])
@pytest.mark.parametrize("padding_mode", ["border", "reflection"])
def test_invented_borders_are_ignored(name, padding_mode):
    source = [scene(with_box=False)] * 4
    padded, black = (augment([always(name, padding_mode=mode)], source) for mode in (padding_mode, "zeros"))
    for sample, reference in zip(padded, black, strict=True):
        assert sample.image.any(axis=2).all()
        assert np.array_equal(sample.mask, reference.mask)


SIZE_FREE = [name for name in RIGID if name not in ("CenterCrop", "RandomCrop")]
STEPS = st.sampled_from(
    [
        *map(always, SIZE_FREE),
        always("RandomCrop", pad_if_needed=True),
        always("Resize", align_corners=True),
        always("RandomPerspective", distortion_scale=0.15),
        always("RandomPerspective", distortion_scale=0.2, sampling_method="area_preserving"),
    ]
)
WARPS = st.sampled_from([*map(always, warps.FUSED), always("RandomPerspective", distortion_scale=0.15)])
PROPERTY = settings(max_examples=120, derandomize=True, deadline=None, database=None)


@PROPERTY
@given(st.lists(STEPS | WARPS, min_size=1, max_size=4), st.integers(40, 90), st.integers(40, 90), st.integers(0, 999))
def test_labels_follow_any_chain_of_geometry(steps, height, width, seed):
    for sample in augment(steps, [scene(height, width), scene(width, height, box=(0, 0, 20, 24))], seed=seed):
        assert_mask_shows_image(sample)
        shown = sample.mask == OBJECT
        if len(sample.objects.boxes) and shown.any():
            # Each resampling may move the mask's rim by half a pixel, and later steps may enlarge that.
            reach = (box_of(shown) - sample.objects.boxes[0]) * (-1, -1, 1, 1)
            assert reach.max() <= len(steps) + 1


@PROPERTY
@given(WARPS, WARPS, st.integers(0, 999))
def test_a_folded_pair_shows_what_two_passes_show(first, second, seed):
    source = [scene(96, 128, box=(70, 4, 126, 60))]
    # A step that changes nothing forces two passes. With p 0 it draws the same random numbers.
    [folded], [apart] = (
        augment([first, {"RandomBoxBlur": {"kernel_size": 1, "p": p}}, second], source, seed=seed) for p in (0, 1)
    )
    # Two passes round twice, so rims may differ, but by no more than two pixels.
    differs = (folded.mask != apart.mask).astype(np.uint8)
    assert not cv2.erode(differs, np.ones((3, 3)), borderValue=0).any()
    assert np.array_equal(folded.objects.boxes, apart.objects.boxes)


def shift(share):
    return always("RandomTranslate", translate_x=[share, share], translate_y=None)


def test_what_was_cut_off_does_not_come_back():
    source = scene(box=(24, 10, 40, 30))
    [sample] = augment([shift(0.5), shift(-0.5)], [source])
    assert np.array_equal(sample.image[:, :32], source.image[:, :32])
    assert np.array_equal(sample.mask[:, :32], source.mask[:, :32])
    assert not sample.image[:, 32:].any()
    assert (sample.mask[:, 32:] == IGNORE).all()
    assert sample.objects.boxes.tolist() == [[24, 10, 32, 30]]


def test_lost_resolution_does_not_come_back():
    stripes = np.zeros((64, 64, 3), np.uint8)
    stripes[:, ::2] = 200
    [sample] = augment([always("Resize", size=32), always("Resize", size=64)], [Sample(stripes)])
    assert (sample.image == 100).all()


@pytest.mark.parametrize(
    "step", [shift(0.9), always("CenterCrop", size=2), always("RandomErasing", scale=[9, 9], ratio=[1, 1])]
)
def test_a_box_that_is_cut_away_goes_with_its_label(step):
    [sample] = augment([step], [scene(box=(10, 2, 20, 12))])
    assert (sample.objects.boxes.shape, sample.objects.labels.shape) == ((0, 4), (0,))


def test_a_box_does_not_grow_with_every_turn():
    turns = [always("RandomRotation", degrees=[angle, angle]) for angle in (40, -40)]
    [sample] = augment(turns, [scene(box=(24, 16, 40, 30))])
    assert sample.objects.boxes[0] == pytest.approx([24, 16, 40, 30], abs=1e-3)


def test_bending_refuses_boxes_when_it_runs_too():
    with pytest.raises(InputError, match="RandomElasticTransform: boxes cannot follow"):
        augment([always("RandomElasticTransform")], [scene()])


@pytest.mark.parametrize(("name", "axis"), [("RandomHorizontalFlip", 1), ("RandomVerticalFlip", 0)])
@pytest.mark.parametrize("nested", [False, True])
def test_only_declared_classes_are_flipped(name, axis, nested):
    declared, other_way = {0: 0, 1: 2, 2: 1}, {3: 3}
    symmetry = Symmetry(declared, other_way) if axis == 1 else Symmetry(other_way, declared)
    step = {"one_of": [always(name)]} if nested else always(name)
    *flipped, kept = augment([step], [Sample(photo(), label=label) for label in range(4)], symmetry)
    assert [sample.label for sample in flipped] == [0, 2, 1]
    assert all(np.array_equal(sample.image, np.flip(photo(), axis)) for sample in flipped)
    assert (kept.label, kept.augmentations) == (3, ())
    assert np.array_equal(kept.image, photo())
    assert augment([step], [Sample(photo(), label=0)])[0].augmentations == ()


def test_masks_and_boxes_take_declared_swaps_and_mirror_the_rest():
    source = scene()
    [sample] = augment([always("RandomHorizontalFlip")], [source], Symmetry(horizontal={0: OBJECT, OBJECT: 0}))
    assert np.array_equal(sample.mask, np.array([OBJECT, 1, 2, 0])[source.mask[:, ::-1]])
    assert (sample.objects.boxes.tolist(), sample.objects.labels.tolist()) == ([[28, 10, 50, 30]], [0])


@pytest.mark.parametrize("sampling_method", ["basic", "area_preserving"])
def test_the_strongest_perspective_mirrors_nothing(sampling_method):
    sizes, arguments = np.tile([48, 64], (5000, 1)), {"distortion_scale": 1, "sampling_method": sampling_method}
    matrices = warps.perspective_matrices(warps.draw_perspective(arguments, sizes, np.random.default_rng(0)), sizes)
    depths = matrices[:, 2] @ np.array([[0, 63, 63, 0], [0, 0, 47, 47], [1, 1, 1, 1]])
    assert (depths > 0).all()
    assert (np.linalg.det(matrices) > 0).all()


def test_wide_mirrored_padding_is_refused_for_a_sign():
    augment([always("RandomCrop", padding=4, padding_mode="reflect")], [Sample(photo(), label=0)])
    with pytest.raises(InputError, match=r"PadTo: .* mirrored sign"):
        augment([always("PadTo", size=[48, 120], pad_mode="reflect")], [Sample(photo(), label=0)])

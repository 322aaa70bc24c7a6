"""The augmenter's promises: same output for the same generator, untouched inputs, and errors that name the step."""

from collections import Counter

import numpy as np
import pytest
import torch
from test_augment_helpers import always, augment, photo, scene

from synthgen.augment.catalogue import BENDING, OPERATIONS
from synthgen.augment.fused import FUSED
from synthgen.errors import InputError
from synthgen.sample import Sample


def pixels_of(samples):
    return [sample.image.tobytes() for sample in samples]


@pytest.mark.parametrize("name", OPERATIONS)
def test_output_depends_only_on_samples_and_generator(name):
    small, large = (Sample(photo(*size) // 2 + 40) for size in ((48, 64), (64, 72)))
    samples = [small, large, small, small]
    before, torch_state = pixels_of(samples), torch.get_rng_state()
    first = augment([always(name)], samples)
    assert torch.equal(torch.get_rng_state(), torch_state)
    torch.rand(1)
    assert pixels_of(augment([always(name)], samples)) == pixels_of(first) != before
    assert pixels_of(samples) == before


@pytest.mark.parametrize("name", ["RandomGaussianNoise", "RandomErasing", "RandomGamma", "RandomPlasmaShadow"])
def test_copies_that_share_a_resize_stay_apart(name):
    pipeline = [always("Resize"), always(name)]
    copies = augment(pipeline, [Sample(photo())] * 5)
    assert pixels_of(copies) == pixels_of(augment(pipeline, [Sample(photo()) for _ in range(5)]))
    assert len(set(pixels_of(copies))) > 1
    assert pixels_of(copies) != pixels_of(augment(pipeline, [Sample(photo())] * 5, seed=1))


def test_fused_and_kornia_steps_keep_their_order():
    blacken = always("RandomPlasmaShadow", shade_intensity=[-1, -1], shade_quantity=[1, 1])
    shift = always("RandomTranslate", translate_x=[0.5, 0.5], translate_y=None)
    invert = always("RandomInvert")
    for steps, (left, right) in [
        ([invert, shift, blacken], (0, 0)),
        ([blacken, invert, shift], (0, 255)),
        ([blacken, shift, invert], (255, 255)),
    ]:
        [sample] = augment(steps, [Sample(photo())])
        assert (sample.image[20, 10, 0], sample.image[20, 50, 0]) == (left, right)


def test_probabilities_and_weights_decide_for_each_sample():
    choice = {"steps": [always("RandomInvert"), {"RandomGrayscale": {"p": 0.5}}], "weights": [1, 3], "p": 0.8}
    source = Sample(photo(4, 4), provenance={"file": "a.png"}, augmentations=("earlier",))
    samples = augment([{"one_of": choice}], [source] * 4000)
    shares = {names[1:]: count / 4000 for names, count in Counter(s.augmentations for s in samples).items()}
    assert shares == pytest.approx({("RandomInvert",): 0.2, ("RandomGrayscale",): 0.3, (): 0.5}, abs=0.03)
    assert all(sample.provenance == source.provenance for sample in samples)


def test_empty_batches_and_pipelines():
    assert augment([always("RandomAffine"), always("RandomJPEG")], []) == []
    [sample] = augment([], [scene()])
    assert np.array_equal(sample.image, scene().image)
    assert np.array_equal(sample.objects.boxes, scene().objects.boxes)


@pytest.mark.parametrize("name", sorted(FUSED.keys() - {"CenterCrop", "RandomCrop", "RandomJigsaw"}))
def test_fused_operations_take_tiny_images(name):
    sizes = (1, 1), (1, 9), (9, 1), (2, 2), (3, 4)
    samples = [scene(*size, box=(0, 0, 1, 1), with_box=name not in BENDING) for size in sizes]
    for sample in augment([always(name), always(name)], samples):
        assert sample.image.shape == (*sample.mask.shape, 3)
        assert name in BENDING or np.isfinite(sample.objects.boxes).all()


def test_clahe_takes_a_grid_that_is_finer_than_the_image():
    finest, finer = (augment([always("RandomClahe", grid_size=g)], [Sample(photo())]) for g in ([48, 64], [1024, 1024]))
    assert pixels_of(finer) == pixels_of(finest)


@pytest.mark.parametrize("name", sorted(FUSED))
def test_an_image_that_lies_plane_by_plane_in_memory_gives_the_same(name):
    steps, planes = [always(name), always("RandomHorizontalFlip")], photo().transpose(2, 0, 1).copy()
    planar, usual = (augment(steps, [Sample(image)]) for image in (planes.transpose(1, 2, 0), photo()))
    assert pixels_of(planar) == pixels_of(usual)


@pytest.mark.parametrize(
    "step",
    [
        always("CenterCrop", size=50),
        always("RandomCrop", size=100),
        always("RandomRain", drop_height=[60, 70]),
        always("RandomJigsaw", grid=[5, 5]),
        always("RandomMedianBlur", kernel_size=201),
    ],
)
def test_arguments_that_do_not_suit_an_image_name_their_operation(step):
    [name] = step
    with pytest.raises(InputError, match=rf"^{name}: .*an image of \["):
        augment([step], [Sample(photo())])

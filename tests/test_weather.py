"""type: weather."""

from pathlib import Path

import numpy as np
import pytest
from kitti_files import make_kitti
from PIL import Image
from street_fixtures import (
    BUILDING,
    CAR,
    FAR_CAR,
    HEIGHT,
    NEAR_CAR,
    SKY,
    STREETS,
    WIDTH,
    built,
    chain,
    make_streets,
    street_mask,
)

from synthgen.build.streams import open_splits
from synthgen.component import silent
from synthgen.recipe.load import load_recipe
from synthgen.store.models import ModelCache


def weather(kind, severity, **options):
    return {"type": "weather", "kinds": [kind], "severity": severity, **options}


def contrast(sample, original, where):
    """The share of the original's finest detail that is left."""
    detail, before = (np.diff(image[where][..., 1].astype(float)) for image in (sample["png"], original))
    return (detail * before).sum() / (before**2).sum()


@pytest.mark.parametrize("kind", ["fog", "night", "glare"])
def test_each_severity_leaves_less_contrast(cli, read_samples, kind):
    (original,) = make_streets(count=1).values()
    left = {severity: [] for severity in range(1, 6)}
    for sample in built(cli, read_samples, weather(kind, [1, 2, 3, 4, 5], every=True), copies=6):
        left[sample["json"]["severity"]].append(contrast(sample, original, np.s_[30:]))
    assert [len(shares) for shares in left.values()] == [6] * 5
    assert (np.diff([1, *map(np.mean, left.values())]) < 0).all()


def test_fog_follows_the_depth_map_and_hides_what_is_beyond_its_visibility(cli, read_samples):
    (original,) = make_streets(count=1).values()
    Path("streets/depth").mkdir()
    metres = np.tile(np.repeat([20, 160], WIDTH // 2), (HEIGHT, 1))
    Image.fromarray((256 * metres).astype(np.uint16)).save("streets/depth/0.png")
    (sample,) = built(cli, read_samples, weather("fog", 4), source={**STREETS, "depth": "streets/depth"})
    assert sample["json"]["distance_from"] == "depth"
    assert contrast(sample, original, np.s_[40:, :56]) == pytest.approx(0.05 ** (20 / 80) * 223 / 255, abs=0.04)
    assert contrast(sample, original, np.s_[40:, 72:]) < 0.02
    assert (sample["mask.png"] == street_mask())[36:, :56].all()
    assert (sample["mask.png"][30:, 72:] == 255).all()
    assert (sample["mask.png"][:30] == SKY).all()


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (("Sky", "flat--road", "wall", "car"), {}),
        (("dangus", "kelias", "namas", "auto"), {"ground": ["kelias"], "sky": ["dangus"]}),
    ],
)
def test_things_are_as_far_as_their_feet(cli, read_samples, names, options):
    (original,) = make_streets(count=1, names=names).values()
    (sample,) = built(cli, read_samples, weather("fog", 5, **options))
    assert sample["json"]["distance_from"] == "mask"
    roof, wheels = (contrast(sample, original, np.s_[rows, 16:34]) for rows in (np.s_[46:52], np.s_[80:88]))
    assert roof == pytest.approx(wheels, abs=0.08)
    assert wheels > 0.5
    assert (sample["mask.png"][NEAR_CAR] == CAR).all()
    assert (sample["mask.png"][FAR_CAR] == 255).mean() > 0.5
    assert BUILDING not in sample["mask.png"][:46, 60:]


def test_without_a_mask_the_ground_is_a_plane(cli, read_samples):
    (original,) = make_streets(count=1).values()
    (sample,) = built(cli, read_samples, weather("fog", 5), source={"format": "images", "path": "streets/images"})
    assert sample["json"]["distance_from"] == "plane"
    assert (np.diff([contrast(sample, original, np.s_[row : row + 6, 48:78]) for row in (50, 62, 74, 90)]) > 0).all()


@pytest.mark.parametrize(("metres", "boxes"), [(10, 1), (25, 0), (70, 0)])  # at 25 m, the faint frame just fades away
def test_fog_follows_lidar_and_ignores_the_boxes_that_it_hides(cli, read_samples, metres, boxes):
    make_kitti(count=1)
    aside, up = np.mgrid[-0.9:0.9:200j, -0.3:0.25:60j].reshape(2, -1)
    wall = np.column_stack([np.ones_like(up), aside, up, np.zeros_like(up)]) * metres
    wall.astype(np.float32).tofile("kitti/training/velodyne/000000.bin")
    (sample,) = built(
        cli, read_samples, weather("fog", 5), source={"format": "kitti", "path": "kitti", "read": ["boxes", "lidar"]}
    )
    facts = sample["json"]
    assert (facts["distance_from"], len(facts["boxes"])) == ("lidar", 2)  # a car, and a DontCare
    assert facts["crowd"].count(False) == boxes


def test_the_sun_and_the_dark_take_the_labels_of_what_they_hide(cli, read_samples):
    make_streets(count=1)
    hidden = 0
    for sample in built(cli, read_samples, weather("glare", 5), copies=8):
        burnt = (sample["png"] == 255).all(axis=2) & (street_mask() != SKY)
        assert (sample["mask.png"][burnt] == 255).all()
        assert (sample["png"][sample["mask.png"] == 255] > 220).all()
        hidden += burnt.sum()
    assert hidden
    make_streets(count=1, tint=(0.03, 0.03, 0.03))
    (sample,) = built(cli, read_samples, weather("night", 5))
    assert set(np.unique(sample["mask.png"])) == {SKY, 255}


def test_an_image_with_a_class_stays_legible(cli, read_samples, make_folders):
    make_folders(each=1, size=(32, 32))
    for sample in built(
        cli,
        read_samples,
        {"type": "weather", "severity": 5, "every": True},
        source={"format": "folders", "path": "photos"},
    ):
        original = np.asarray(Image.open(Path("photos", sample["json"]["source"])))
        assert contrast(sample, original, np.s_[:]) > 0.35


def test_mistakes_are_explained(cli):
    make_streets(count=1)
    assert "less than or equal to 5" in cli("check", chain(weather("fog", 6)), code=2).err
    failed = cli("build", chain(weather("fog", 1, ground=["raod"])), "--out", "out", code=2)
    assert "ground: there is no class 'raod'. Did you mean 'road'?" in failed.err


def test_a_large_frame_has_the_same_noise_at_night_all_the_way_down(cli, read_samples):
    Path("photos").mkdir()
    Image.new("RGB", (900, 700), (200, 200, 200)).save("photos/0.png")
    (sample,) = built(cli, read_samples, weather("night", 3), source={"format": "images", "path": "photos"})
    steps = np.diff(sample["png"].astype(float), axis=1)
    assert steps.std(axis=(1, 2)) / 2**0.5 == pytest.approx(3, abs=0.4)
    assert len(np.unique(steps[:, :20].reshape(700, -1), axis=0)) == 700


def test_copies_that_share_a_frames_distances_equal_those_that_do_not(here):
    make_streets(count=1)
    recipe = load_recipe(Path(chain({"type": "weather", "every": True})))
    stream = open_splits(recipe, ModelCache(Path("models"), None, False), "cpu", silent).streams["g0"]
    for index, shared in enumerate(list(stream.take(range(15)))):
        (alone,) = stream.take([index])
        assert np.array_equal(shared.image, alone.image) and np.array_equal(shared.mask, alone.mask)

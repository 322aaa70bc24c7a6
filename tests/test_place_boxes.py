"""type: place, for detectors: sources with only boxes, and signs."""

import shutil

import numpy as np
import pytest
from PIL import Image
from place_fixtures import (
    CAR_BOX,
    HORIZON,
    POLE,
    ROAD,
    SIGN,
    SLOPE,
    box_of,
    figure,
    original,
    write_boxed_streets,
    write_streets,
)

from synthgen.generators.place.cutout import cut_out
from synthgen.generators.place.regions import Box
from synthgen.generators.place.scene import Scene
from synthgen.generators.streets import Role, role_table
from synthgen.sample import Objects, Sample

REAL_SIGN = [56, 20, 68, 32]


@pytest.fixture(autouse=True)
def _small_bank(monkeypatch):
    monkeypatch.setattr("synthgen.generators.place.bank._MOST", 8)


@pytest.fixture
def signs(cli, artwork, repository, read_samples):
    recipe = shutil.copy(repository / "recipes" / "place_signs.yaml", "r.yaml")

    def build(*settings, code=0):
        settings = ["source=streets", f"artwork={artwork}", "splits.train=[{from: signposted, copies: 3}]", *settings]
        words = [word for setting in settings for word in ("--set", setting)]
        result = cli("build", recipe, *words, "--out", "out", code=code)
        return result.err if code else read_samples("out")

    return build


def test_real_signs_keep_their_boxes_and_share_the_inserts_class(signs, read_index):
    write_boxed_streets("streets", ["danger", "other", "prohibitory"], lambda *_: [(1, REAL_SIGN)])
    samples = [sample["json"] for sample in signs()]
    assert read_index("out")["classes"] == ["sign"]
    for facts in samples:
        assert facts["boxes"] == [REAL_SIGN, *(insert["box"] for insert in facts["inserts"])]
        assert not any((Box(*REAL_SIGN) & Box(*insert["box"])).area for insert in facts["inserts"])
    assert {insert["class"] for facts in samples for insert in facts["inserts"]} == {"stop", "give_way"}


def test_without_a_label_inserts_have_their_artworks_class(signs, read_index):
    write_boxed_streets("streets", ["car", "stop"], lambda *_: [(0, CAR_BOX), (1, REAL_SIGN)])
    samples, classes = signs("label=null"), read_index("out")["classes"]
    assert classes == ["car", "stop", "give_way"]
    for facts in (sample["json"] for sample in samples):
        assert [classes[label] for label in facts["labels"]] == ["car", "stop", *(i["class"] for i in facts["inserts"])]


def test_a_source_whose_signs_have_no_boxes_is_refused(signs):
    write_boxed_streets("streets", ["car"], lambda *_: [(0, CAR_BOX)])
    assert "taught as background" in " ".join(signs(code=2).split())


def test_signs_in_a_mask_get_boxes_and_inserts_stand_on_poles_beside_the_road(signs):
    write_streets(numbers=range(4))
    samples = signs("format=masks")
    assert sum(len(sample["json"]["inserts"]) for sample in samples) > 12
    for sample in samples:
        before, after = original(sample)[1], sample["mask.png"]
        assert sample["json"]["boxes"][0] == REAL_SIGN
        assert ((sample["instances.png"] > 0) == (after == SIGN)).all()
        assert set(after[after != before]) <= {SIGN, POLE}
        for x, foot in (insert["foot"] for insert in sample["json"]["inserts"]):
            assert foot > HORIZON - 12
            assert not (before[min(foot, 149) - 8 : foot + 8, max(0, x - 8) : x + 8] == ROAD).all()


def test_people_are_cut_out_and_placed_from_boxes_and_pixels_alone(cli, write, read_samples):
    write_boxed_streets(
        "streets", ["car", "person"], lambda _, found: [(min(n - 1, 1), box_of(found == n)) for n in (1, 2, 3)]
    )
    write(
        "r.yaml",
        """
        name: r
        sources: {streets: {format: yolo, path: streets}}
        generators: {crowded: {type: place, from: streets, count: 1}}
        splits: {train: [{from: crowded, copies: 5}]}
        output: {image: png}
        """,
    )
    cli("build", "r.yaml", "--out", "out")
    for sample in read_samples("out"):
        *real, box = (Box(*map(round, box)) for box in sample["json"]["boxes"])
        assert len(real) == 3
        assert not any((box & other).area for other in real)
        assert box.height == pytest.approx(SLOPE * (box.bottom - HORIZON), rel=0.25)
        change = sample["png"].astype(int) - np.asarray(Image.open(f"streets/{sample['json']['source']}"))
        assert (change[box.at].any(axis=2)).mean() > 0.7


@pytest.mark.parametrize("enlarged", [1, 3])
def test_a_person_cut_from_a_box_keeps_a_head_that_has_a_colour_of_the_background(enlarged):
    shape = figure(100, 130, 100).repeat(enlarged, 0).repeat(enlarged, 1)
    box = Box.around(shape)
    image = np.random.default_rng(0).integers(195, 205, (*shape.shape, 3), np.uint8)
    image[shape] = image[:, : box.left - 3] = 110
    shape[: box.top + box.height * 3 // 20] = False
    image[shape] = 20
    sample = Sample(image, objects=Objects(np.array([box], np.float32), np.array([0])))
    scene = Scene(sample, role_table([Role.PERSON]), [])
    assert cut_out(scene, scene.regions[0]).height == pytest.approx(box.height, rel=0.03)


def test_a_far_person_cut_from_a_box_keeps_legs_that_have_the_colour_of_the_wall():
    image = np.full((60, 40, 3), 110, np.uint8)
    image[:30] = 150
    image[10:16, 18:22] = image[16:32, 14:26] = 30
    image[32:50, 15:18] = image[32:50, 22:25] = 150
    image += np.random.default_rng(0).integers(10, size=image.shape, dtype=np.uint8)
    sample = Sample(image, objects=Objects(np.array([[14, 10, 26, 50]], np.float32), np.array([0])))
    scene = Scene(sample, role_table([Role.PERSON]), [])
    assert cut_out(scene, scene.regions[0]).height >= 39


def test_nobody_stands_above_the_traffic_of_a_frame_whose_horizon_is_lower(cli, write, read_samples):
    write_boxed_streets("streets", ["car", "person"], lambda _, found: [(1, box_of(found == n)) for n in (2, 3)])
    write("streets/labels/0.txt", "0 0.9 0.8 0.1 0.1\n")
    write(
        "r.yaml",
        """
        name: r
        sources: {streets: {format: yolo, path: streets}}
        generators: {crowded: {type: place, from: streets, count: 1}}
        splits: {train: [{from: crowded, copies: 20}]}
        """,
    )
    cli("build", "r.yaml", "--out", "out")
    feet = {True: [], False: []}
    for facts in (sample["json"] for sample in read_samples("out")):
        feet[facts["source"] == "images/0.png"] += [insert["foot"][1] for insert in facts["inserts"]]
    assert min(feet[False]) < 120 <= min(feet[True])

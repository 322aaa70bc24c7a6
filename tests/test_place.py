"""type: place, on streets with masks."""

import shutil
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from place_fixtures import (
    CAR,
    CAR_BOX,
    CLASSES,
    HORIZON,
    PERSON,
    POLE,
    POLE_BOX,
    RIDER,
    ROAD,
    SIDEWALK,
    SLOPE,
    WALL,
    box_of,
    figure,
    original,
    save,
    street,
    write_streets,
)

from synthgen.generators.place.labels import uncovered
from synthgen.generators.place.regions import Box, Region


@pytest.fixture(autouse=True)
def _small_bank(monkeypatch):
    monkeypatch.setattr("synthgen.generators.place.bank._MOST", 24)


@pytest.fixture
def place(cli, write, read_samples):
    def build(options="objects: [person]", read="masks", copies=5, sources="", code=0):
        write(
            "r.yaml",
            f"""
            name: r
            sources:
              streets: {{format: masks, path: streets, read: [{read}]}}
              {sources}
            generators:
              crowded: {{type: place, from: streets, {options}}}
            splits:
              train: [{{from: crowded, copies: {copies}}}]
            output: {{image: png}}
            """,
        )
        result = cli("build", "r.yaml", "--out", "out", code=code)
        return result.err if code else read_samples("out")

    return build


def inserts_of(samples):
    return [(sample, insert) for sample in samples for insert in sample["json"].get("inserts", ())]


def share_on_ground(samples):
    feet = [(original(sample)[1], *insert["foot"]) for sample, insert in inserts_of(samples)]
    return np.mean([mask[y - 1, x] in (ROAD, SIDEWALK) for mask, x, y in feet])


def test_people_stand_on_the_ground_at_the_size_of_the_sources_perspective(place):
    write_streets()
    samples = place()
    feet, heights = np.array([(insert["foot"][1], insert["height"]) for _, insert in inserts_of(samples)]).T
    assert len(feet) > 150
    assert share_on_ground(samples) == 1
    assert np.abs(heights / (SLOPE * (feet - HORIZON)) - 1).max() < 0.2
    assert len({sample["mask.png"].tobytes() for sample in samples}) == len(samples)
    assert share_on_ground(place("objects: [person], where: random")) < 0.8


def test_the_mask_changes_where_the_picture_does(place):
    write_streets()
    for sample in place("count: 3"):
        (image, mask), inserts = original(sample), sample["json"]["inserts"]
        change = np.abs(sample["png"].astype(int) - image).max(axis=2)
        relabelled = sample["mask.png"] != mask
        assert set(sample["mask.png"][relabelled]) <= {PERSON, RIDER}
        assert (change[relabelled & (sample["mask.png"] == PERSON)] == 0).sum() <= 0.02 * relabelled.sum()
        # Beyond the soft edge there are only shadows, which fall on the ground.
        beyond = cv2.dilate(np.isin(sample["mask.png"], (PERSON, RIDER)).astype(np.uint8), np.ones((7, 7))) == 0
        assert change[beyond & ~np.isin(mask, (ROAD, SIDEWALK))].max() < 30
        assert (sample["png"][beyond] <= image[beyond].astype(int) + 30).all()
        for insert in inserts:
            left, top, right, bottom = insert["box"]
            relabelled[top:bottom, left:right] = False
            assert insert["origin"].startswith("images/")
        assert not relabelled.any()


def test_nearer_things_hide_an_insert_and_farther_ones_are_covered(place):
    write_streets()
    outcomes = Counter()
    for sample, insert in inserts_of(place("objects: [person], count: 1", copies=60)):
        image, mask = original(sample)
        for label, box in ((CAR, CAR_BOX), (POLE, POLE_BOX)):
            is_covered = (sample["mask.png"][mask == label] != label).any()
            if insert["foot"][1] < box[3] - 1:
                assert not is_covered
                assert (sample["png"] == image)[mask == label].all()
                outcomes["behind"] += (Box(*insert["box"]).grown(1) & Box(*box)).area > 0
            outcomes["before"] += is_covered
    assert min(outcomes["behind"], outcomes["before"]) >= 3


@pytest.mark.parametrize(("read", "options"), [("masks, instances", "count: 6"), ("masks", "count: 6, boxes: true")])
def test_every_person_has_an_instance_and_a_tight_box(place, read, options):
    write_streets()
    covered = 0
    for sample in place(options, read):
        facts, instances, mask = sample["json"], sample["instances.png"], sample["mask.png"]
        assert (instances[np.isin(mask, (PERSON, RIDER))] > 0).all()
        assert len(facts["boxes"]) == len(facts["inserts"]) + 2 + ("instances" in read)
        for number, (box, label) in enumerate(zip(facts["boxes"], facts["labels"], strict=True), 1):
            assert box == box_of(instances == number)
            assert set(mask[instances == number]) == {label}
        before = street(int(Path(facts["source"]).stem))[2]
        covered += (instances[before > 1] > len(facts["boxes"]) - len(facts["inserts"])).any()
    assert covered


def test_a_frame_without_ground_is_left_alone_and_counted(place, read_index):
    write_streets()
    write_streets(numbers=[99], people=0, has_ground=False)
    [sample] = [sample for sample in place(copies=1) if not sample["json"]["inserts"]]
    assert sample["json"]["source"] == "images/99.png"
    assert (sample["png"] == original(sample)[0]).all()
    assert (sample["mask.png"] == original(sample)[1]).all()
    assert sample["json"]["unchanged"] in str(read_index("out"))


def test_truncated_merged_and_occluded_people_stay_out_of_the_bank(place, tmp_path):
    write_streets(has_flaws=True)
    for sample, insert in inserts_of(place()):
        left, top, right, bottom = map(int, insert["origin"].partition("#")[2].split(","))
        assert (left + right) // 2 in (30, 95), sample["json"]
        assert bottom - top >= 28
    [sheet] = (cv2.imread(str(path)).astype(int) for path in tmp_path.rglob("bank.png"))
    assert (sheet[..., 1] < 40).any()
    assert (sheet[..., 0] - sheet[..., 1]).max() < 30


def test_streets_without_people_take_them_from_another_datasets_instances(place):
    write_streets(people=0)
    for number in range(3):
        shape = figure(100, 130, 80 + number)
        save(f"walkers/images/{number}.png", np.dstack([np.where(shape, 30 + number, 160).astype(np.uint8)] * 3))
        save(f"walkers/instances/{number}.png", shape.astype(np.uint8))
    walkers = "walkers: {format: masks, path: walkers, read: [instances], classes: [Pedestrian]}"
    samples = place("bank: walkers", sources=walkers)
    assert {insert["class"] for _, insert in inserts_of(samples)} == {"person", "rider"}
    assert share_on_ground(samples) == 1


def test_decoys_change_only_walls_and_no_label(place):
    write_streets(numbers=range(3))
    for sample in place("objects: [person], count: 1, decoys: 30, min_height: 0.3", copies=2):
        (image, mask), [insert] = original(sample), sample["json"]["inserts"]
        assert insert["height"] > 0.25 * len(mask)
        is_apart = ~np.isin(mask, (ROAD, SIDEWALK))
        is_apart[(Box(*insert["box"]).grown(5) & Box(0, 0, *mask.shape[::-1])).at] = False
        assert set(mask[is_apart & (sample["png"] != image).any(axis=2)]) == {WALL}
        assert (sample["mask.png"] == mask)[is_apart].all()


def test_a_drawn_bicycle_has_its_own_class_where_the_source_has_one(place):
    write_streets(classes=[*CLASSES, "bicycle"])
    for sample in place("counts: {rider: 1}", "masks, instances", copies=1):
        assert sample["json"]["labels"][3:] == [len(CLASSES), RIDER]
        bicycle, rider = sample["json"]["boxes"][3:]
        assert rider[1] < bicycle[1] < rider[3] <= bicycle[3]


def test_counts_are_met_and_a_balance_tops_up_the_rarer_class(place):
    write_streets()
    for sample in place("counts: {pedestrian: 2, rider: [0, 1]}"):
        classes = Counter(insert["class"] for insert in sample["json"]["inserts"])
        assert (classes["person"], classes["rider"]) in ((2, 0), (2, 1))
    classes = Counter(insert["class"] for _, insert in inserts_of(place("balance: {person: 1, rider: 1}, count: 4")))
    assert classes["rider"] == pytest.approx(classes["person"] + 2 * 50, abs=40)


def test_a_held_out_split_gets_cut_outs_from_its_own_side_only(cli, write, read_samples):
    for split, numbers in (("train", range(6)), ("val", range(6, 8))):
        for number in numbers:
            image, mask, _ = street(number)
            unlike = cv2.resize(np.random.default_rng(number).integers(256, size=(6, 8, 3), dtype=np.uint8), (200, 150))
            save(f"streets/images/{split}/{number}.png", np.where((mask == PERSON)[..., None], image, unlike))
            save(f"streets/masks/{split}/{number}.png", mask)
    write("streets/classes.txt", "\n".join(CLASSES))
    write(
        "r.yaml",
        """
        name: r
        sources: {streets: {format: masks, path: streets}}
        generators:
          walking: {type: place, from: streets, counts: {person: 1}}
          riding: {type: place, from: walking, counts: {rider: 1}}
        splits:
          train: [{from: walking}, {from: streets}, {from: riding}]
          val: [{from: walking, copies: 5}]
        """,
    )
    cli("build", "r.yaml", "--out", "out")
    for split in ("train", "val"):
        assert {insert["origin"].split("/")[1] for _, insert in inserts_of(read_samples("out", split))} == {split}
    chained = [sample["json"] for sample in read_samples("out", "train") if sample["json"]["stream"] == "riding"]
    assert [[insert["class"] for insert in facts["inserts"]] for facts in chained] == [["person", "rider"]] * 6


def test_the_recipe_works_from_its_vars_with_any_number_of_workers(shell, repository, snapshot, read_samples):
    write_streets(numbers=range(7))
    recipe = shutil.copy(repository / "recipes" / "place_pedestrians.yaml", "r.yaml")
    for workers in (1, 2):
        shell("synthgen", "build", recipe, "--set", "source=streets", "--out", f"out{workers}", "--workers", workers)
    assert snapshot("out1") == snapshot("out2")
    assert {insert["class"] for _, insert in inserts_of(read_samples("out1"))} == {"person", "rider"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("objects: [persom]", "Did you mean 'person'?"),
        ("min_size: 200", "too small). Lower min_size"),
        ("ground: [raod]", "Did you mean 'road'?"),
        ("count: [5, 2]", "should be [fewest, most]"),
        ("objects: [person], balance: {person: 1}", "Keep one of them"),
        ("objects: [rider], draw_bicycles: false", "found no whole 'rider'"),
    ],
)
def test_a_mistake_is_explained(place, options, message):
    write_streets(numbers=range(3))
    assert message in " ".join(place(options, code=2).split())


def test_classes_in_another_language_are_asked_for(place):
    write_streets(classes=["dangus", "siena", "kelias", "takas", "auto", "stulpas", "zmogus", "dviratis", "zenklas"])
    assert "'ground'" in place("count: 2", code=2)
    assert "'objects'" in place("ground: [kelias, takas]", code=2)
    assert share_on_ground(place("ground: [kelias, takas], objects: [zmogus]")) == 1


boxes = st.builds(lambda x, y, w, h: Box(x, y, x + w, y + h), *[st.integers(0, 12)] * 2, *[st.integers(1, 8)] * 2)


@given(boxes, boxes, st.integers(0, 99))
def test_a_region_shows_the_same_pixels_through_any_window(box, window, seed):
    whole = np.zeros((20, 20), bool)
    whole[box.at] = np.random.default_rng(seed).random((box.height, box.width)) < 0.5
    assert (Region(0, box, whole[box.at]).over(window) == whole[window.at]).all()


@given(boxes, boxes)
def test_a_covered_box_shrinks_to_what_shows(box, cover):
    shown = np.zeros((20, 20), bool)
    shown[box.at], shown[cover.at] = True, False
    left = uncovered(*(Region(0, one, np.ones((one.height, one.width), bool)) for one in (box, cover)))
    assert (left.over(Box(0, 0, 20, 20)) == shown).all()
    assert list(left.box) == box_of(shown) if shown.any() else not left.box.area


@pytest.mark.parametrize("nothing", ["count: 0", "counts: {person: 0}", "count: 0, balance: {person: 1}"])
def test_inserting_nothing_needs_no_bank_and_gives_the_real_people_boxes(place, nothing):
    write_streets(numbers=range(2))
    assert "found no whole" in place("min_size: 320, boxes: true", code=2)
    for sample in place(f"min_size: 320, boxes: true, {nothing}", copies=1):
        image, mask = original(sample)
        assert np.array_equal(sample["png"], image)
        assert np.array_equal(sample["mask.png"], mask)
        assert np.array_equal(sample["instances.png"] > 0, np.isin(mask, (PERSON, RIDER)))
        assert sample["json"]["boxes"]

"""type: soil, and what hiding does to labels."""

import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from object_files import coco, image
from street_fixtures import built, chain, make_streets, soil, street_mask

from synthgen.generators.hiding import hidden_behind
from synthgen.sample import Objects, Sample

KINDS = ["mud", "drops", "droplets", "spray", "dust", "frost"]


@pytest.mark.parametrize("kind", KINDS)
def test_dirt_has_its_cover_and_changes_only_what_its_map_says(cli, read_samples, kind):
    sources = make_streets()
    samples = built(cli, read_samples, soil(kinds=[kind], cover=0.3, twin=True), copies=3)
    assert len({sample["soiling.png"].tobytes() for sample in samples}) == 12
    for sample in samples:
        soiling, clean = sample["soiling.png"], sources[sample["json"]["source"]]
        assert (soiling > 0).mean() == pytest.approx(0.3, abs=0.02)
        assert (sample["json"]["soil"], sample["json"]["soil_cover"]) == (kind, round((soiling > 0).mean(), 4))
        assert (sample["clean.png"] == clean).all()
        assert (sample["png"] == clean)[soiling == 0].all()
        assert np.abs(sample["png"].astype(int) - clean)[soiling > 0].mean() > 3
        assert (sample["mask.png"] == np.where(soiling == 2, 255, street_mask())).all()


def test_the_scene_shows_through_transparent_dirt_and_not_through_opaque(cli, read_samples):
    make_streets()
    samples = built(cli, read_samples, soil(kinds=["mud", "frost"], cover=0.6, twin=True), copies=3)
    dirty, clean, soiling = (np.stack([s[key] for s in samples]) for key in ("png", "clean.png", "soiling.png"))
    detail, original = (np.diff(images[..., 0].astype(float)) for images in (dirty, clean))

    def share_shown(where):
        where = where[..., 1:] & where[..., :-1]
        return (detail * original)[where].sum() / (original**2)[where].sum()

    assert share_shown(soiling == 2) < 0.1 < 0.3 < share_shown(soiling == 1)


def test_clean_frames_share_a_split_with_soiled_ones(cli, read_samples):
    sources = make_streets()
    samples = built(cli, read_samples, soil(clean_share=0.5), copies=10)
    clean = [sample for sample in samples if sample["json"]["soil"] == "none"]
    assert 10 < len(clean) < 30
    assert all((s["png"] == sources[s["json"]["source"]]).all() and not s["soiling.png"].any() for s in clean)


def test_a_second_layer_keeps_the_first_ones_map_and_twin(cli, read_samples):
    sources = make_streets()
    for sample in built(cli, read_samples, soil(kinds=["mud"], cover=0.4, twin=True), soil(kinds=["dust"], cover=0.1)):
        assert sample["json"]["soil_cover"] > 0.38
        assert (sample["clean.png"] == sources[sample["json"]["source"]]).all()
        assert ((sample["mask.png"] == 255) == (sample["soiling.png"] == 2)).all()


def test_an_image_with_a_class_is_never_opaque(cli, read_samples, make_folders):
    make_folders(size=(32, 32))
    samples = built(cli, read_samples, soil(cover=0.9), source={"format": "folders", "path": "photos"}, copies=5)
    assert {sample["soiling.png"].max() for sample in samples} == {1}


def test_boxes_and_instances_keep_to_what_shows(cli, read_samples):
    image("data/a.jpg", (128, 96))
    corners = [(x, y) for x in range(4, 120, 16) for y in range(4, 90, 16)]
    squares = [{"bbox": [x, y, 8, 8], "segmentation": [[x, y, x + 8, y, x + 8, y + 8, x, y + 8]]} for x, y in corners]
    coco("data/labels.json", squares, size=(128, 96))
    source = {"format": "coco", "path": "data", "read": ["instances"]}
    samples = built(cli, read_samples, soil(kinds=["mud"], cover=0.7), source=source, copies=6)
    assert min(len(sample["json"]["boxes"]) for sample in samples) < len(corners)
    for sample in samples:
        shown = sample["soiling.png"] != 2
        assert len(sample["json"]["boxes"]) == sum(shown[y : y + 8, x : x + 8].mean() >= 0.2 for x, y in corners)
        assert not sample["instances.png"][~shown].any()
        for number, box in enumerate(sample["json"]["boxes"], 1):
            rows, columns = np.nonzero(sample["instances.png"] == number)
            assert box == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


@hypothesis_settings(max_examples=60)
@given(st.floats(0, 9), st.floats(1, 10), st.integers(0, 20))
def test_a_box_shrinks_to_the_side_that_shows_or_goes(left, width, edge):
    boxes = np.array([[left, 2, left + width, 8]], np.float32)
    objects = Objects(boxes, np.array([0]), {"occlusion": [0]})
    hidden = np.tile(np.arange(20) >= edge, (10, 1))
    kept = hidden_behind(Sample(np.zeros((10, 20, 3), np.uint8), objects=objects), hidden).objects
    first, last = np.floor(boxes[0, 0]), np.ceil(boxes[0, 2])
    if edge - first < 0.2 * (last - first) - 1e-6:
        assert not len(kept.labels)
    elif edge - first > 0.2 * (last - first) + 1e-6:
        assert kept.boxes.tolist() == [[boxes[0, 0], 2, min(boxes[0, 2], edge), 8]]
        assert kept.attributes["occlusion"] == [int(edge < last)]


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (200, 2), (700, 900)])
def test_any_size_of_image_takes_any_dirt_and_weather(cli, read_samples, make_masks, size):
    make_masks(count=1, size=size)
    generators = [{"type": "weather", "severity": 5, "every": True}, soil(cover=[0.5, 1])]
    samples = built(cli, read_samples, *generators, copies=1 if min(size) > 100 else 10)
    assert (
        {sample["png"].shape[:2] for sample in samples} == {sample["soiling.png"].shape for sample in samples} == {size}
    )


@pytest.mark.parametrize(
    ("generators", "message"),
    [
        ([soil(cover=[0.5, 0.1])], "should give the least first: [0.1, 0.5]"),
        ([soil(cover=30)], "less than or equal to 1"),
        ([soil(kinds=["snow"])], "'mud', 'drops'"),
        ([soil(), soil(twin=True)], "dirty already"),
        ([soil(), {"type": "weather"}], "Put weather first"),
    ],
)
def test_mistakes_are_explained(cli, generators, message):
    make_streets(count=1)
    assert message in cli("check", chain(*generators), code=2).err


@pytest.mark.parametrize("name", ["soiled_lens", "bad_weather"])
def test_the_starter_recipe_builds_the_same_again_without_torch(cli, shell, repository, snapshot, name):
    make_streets()
    settings = ["--set=source=streets", "--set=classes=streets/classes.txt", "--set=output.shard_size=20"]
    words = ["build", repository / "recipes" / f"{name}.yaml", *settings]
    cli(*words, "--out", "one")
    without_torch = "import sys; sys.modules['torch'] = None; from synthgen.cli.main import main; main()"
    shell(sys.executable, "-c", without_torch, *words, "--out", "other", "--workers=1")
    assert snapshot("one") == snapshot("other")

"""Soiling maps, clean twins, depth maps and rich provenance, through augmentations, shards and every reader."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from test_augment_helpers import always, augment, frozen, parsed, photo

import synthgen
from synthgen.augment.catalogue import OPERATIONS
from synthgen.augment.steps import label_mistakes
from synthgen.generators.signs.options import RenderSigns
from synthgen.sample import Sample, Stream

LABELS = frozenset({"soiling", "clean", "depth"})
GEOMETRY = list(OPERATIONS)[: list(OPERATIONS).index("ColorJitter")]
TAMER = {"RandomGridDistortion": {"padding_mode": "zeros"}, "RandomRain": {"number_of_drops": [5, 9]}}


def soiled(seed=0):
    """Opaque dirt is white, nothing else comes near that, and it touches two edges."""
    clean, soiling = photo(seed=seed) // 3, np.zeros((48, 64), np.uint8)
    soiling[:20, :24], soiling[30:, 40:] = 2, 1
    image = np.where(soiling[..., None] == 2, 255, clean).astype(np.uint8)
    depth = np.where(soiling == 2, 2.5, 70.25).astype(np.float32)
    return Sample(frozen(image), soiling=frozen(soiling), clean=frozen(clean), depth=frozen(depth))


@pytest.mark.parametrize("name", GEOMETRY)
def test_maps_follow_the_image_and_no_border_is_dirt(name):
    for sample in augment([always(name, **TAMER.get(name, {})), always("RandomRotation")], [soiled()] * 3):
        white, differs = sample.image.min(axis=2) == 255, (sample.image != sample.clean).any(axis=2)
        assert (sample.soiling[white] == 2).all() and (sample.depth[white] == 2.5).all()
        assert differs[sample.soiling == 2].all()
        assert not sample.soiling[~sample.image.any(axis=2) & (sample.depth == 0)].any()
        assert set(np.unique(sample.depth)) <= {0, 2.5, 70.25} and sample.soiling.max() <= 2


@pytest.mark.parametrize("name", [name for name in OPERATIONS if name not in GEOMETRY])
def test_a_twin_gets_its_image_s_colours_or_the_operation_is_refused(name):
    steps = [always(name, **TAMER.get(name, {}))]
    samples = augment(steps, [soiled(0), soiled(1)])
    alike = all(np.array_equal(sample.image[36:, 36:], sample.clean[36:, 36:]) for sample in samples)
    assert alike or label_mistakes(parsed(steps), LABELS)
    bare = augment(steps, [Sample(soiled(0).image), Sample(soiled(1).image)])
    assert all(np.array_equal(one.image, other.image) for one, other in zip(samples, bare, strict=True))


class Soiled(Stream):
    """Its provenance starts with an empty list and a whole number, so the first samples do not show the schema."""

    classes, digest = (), "soiled"

    def take(self, indices):
        for index in (index % 12 for index in indices):
            inserts = [{"class": "car", "box": [1, 2.5]}, {"scale": np.float32(0.5), "flipped": True}]
            facts = {"number": index, "cover": 0, "inserts": [], "never": [], "kinds": [], "mixed": "a"}
            if index == 11:
                facts |= {"cover": 0.25, "inserts": inserts, "kinds": ("mud",), "mixed": 3, "sun": (1, 2.5)}
            yield replace(soiled(index), provenance=facts)


@pytest.fixture
def build(cli, write, monkeypatch):
    monkeypatch.setattr(RenderSigns, "open", lambda *_: Soiled())
    monkeypatch.setattr(RenderSigns, "labels", LABELS)

    def run(image="png", steps="[]", code=0):
        recipe = f"""
            name: dirty
            generators: {{dirt: {{type: render_signs, artwork: lithuania}}}}
            augmentations: {{steps: {steps}}}
            splits: {{train: [{{from: dirt, count: 12, augment: steps}}]}}
            output: {{image: {image}, shard_size: 4}}
        """
        return cli("build", write("r.yaml", recipe), "--out", "out", code=code)

    return run


@pytest.mark.parametrize("image", ["png", "jpg"])
def test_members_are_stored_loaded_and_read_back(build, cli, write, read_index, read_samples, image):
    build(image)
    members = [image, "json", "soiling.png", f"clean.{image}", "depth.png"]
    assert read_index("out")["splits"]["train"]["members"] == members
    assert "2 for opaque" in Path("out/README.md").read_text()
    for item, stored in zip(synthgen.load("out"), read_samples("out"), strict=True):
        expected = soiled(item["json"]["number"])
        assert np.array_equal(item["soiling"], expected.soiling) and np.array_equal(item["depth"], expected.depth)
        assert np.array_equal(item["clean"].permute(1, 2, 0), stored[f"clean.{image}"])
        assert np.array_equal(item["clean"][:, 36:, 36:], item["image"][:, 36:, 36:])
        assert image == "jpg" or np.array_equal(stored["clean.png"], expected.clean)
    assert next(iter(synthgen.load("out").loader(5)))["clean"].shape == (5, 3, 48, 64)

    again = "name: again\nsources: {a: {format: webdataset, path: out}}\nsplits: {train: [{from: a}]}"
    cli("build", write("again.yaml", f"{again}\noutput: {{image: png}}"), "--out", "again")
    before, after = (
        sorted(b"".join(item[key].numpy().tobytes() for key in sorted(LABELS)) for item in synthgen.load(folder))
        for folder in ("out", "again")
    )
    assert before == after


def test_hugging_face_loads_lists_records_and_mixed_numbers(build, tmp_path):
    import datasets

    build()
    rows = {row["json"]["number"]: row for row in datasets.load_dataset("out", cache_dir=str(tmp_path))["train"]}
    first, last = rows[0]["json"], rows[11]["json"]
    assert (first["inserts"], first["never"], first["sun"], first["mixed"]) == ([], [], None, "a")
    assert (last["cover"], last["kinds"], last["sun"], last["mixed"]) == (0.25, ["mud"], [1, 2.5], 3)
    assert last["inserts"] == [
        {"class": "car", "box": [1, 2.5], "scale": None, "flipped": None},
        {"class": None, "box": None, "scale": 0.5, "flipped": True},
    ]
    assert np.array_equal(rows[0]["soiling.png"], soiled().soiling)


@pytest.mark.parametrize(
    ("step", "message"),
    [("{RandomAffine: {degrees: 5, padding_mode: reflection}}", "Use 'zeros'"), ("RandomEqualize", "clean twin")],
)
def test_what_they_cannot_follow_is_refused(build, step, message):
    assert message in build(steps=f"[{step}]", code=2).err


@pytest.fixture
def streets(make_masks, write):
    make_masks(count=2), Path("depth").mkdir()
    Image.fromarray(np.full((24, 32), 1500, np.uint16)).save("depth/0.png")
    np.save("depth/1.npy", np.array([[np.nan, np.inf, -1, 7.5] * 8] * 24))
    source = "{format: masks, path: streets, depth: depth, depth_scale: 1000}"
    return write("r.yaml", f"name: deep\nsources: {{a: {source}}}\nsplits: {{train: [{{from: a}}]}}")


def test_a_source_supplies_depth(cli, streets):
    cli("build", streets, "--out", "out")
    depths = {item["json"]["source"]: item["depth"] for item in synthgen.load("out")}
    assert (depths["images/0.png"] == 1.5).all()
    assert depths["images/1.png"][0, :4].tolist() == [0, 65535 / 256, 0, 7.5]
    Image.fromarray(np.full((24, 32), 3000, np.uint16)).save("depth/0.png")
    cli("build", streets, "--out", "out")
    assert any((item["depth"] == 3).all() for item in synthgen.load("out"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: Path("depth/0.png").unlink(), "has no 0.png or 0.npy"),
        (lambda: Image.new("L", (32, 24)).save("depth/0.png"), "0.png: a depth map should be a PNG with one 16-bit"),
        (lambda: np.save("depth/1.npy", np.ones((2, 3))), "1.npy: is 3x2, but"),
        (lambda: np.save("depth/1.npy", np.array([[{}]])), "1.npy: a .npy file should hold"),
        (lambda: np.save("depth/0.npy", np.ones((24, 32))), "could be 0.npy or 0.png"),
    ],
)
def test_a_bad_depth_map_is_named(cli, streets, spoil, message):
    spoil()
    assert message in cli("build", streets, "--out", "out", code=2).err

"""synthgen preview."""

import logging
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kitti_files import make_kitti
from object_files import coco, image
from PIL import Image
from sign_fixtures import make_artwork

from synthgen.report.overlays import colour, overlays
from synthgen.report.sheet import labelled_sheet
from synthgen.sample import Objects, Sample

STREETS = """
    name: r
    sources:
      streets: {format: masks, path: streets}
    generators:
      soiled: {type: soil, from: streets, twin: true}
    augmentations:
      mirror: [{RandomHorizontalFlip: {p: 1}}]
    splits:
      train: [{from: soiled, copies: 2, augment: mirror}]
"""


@pytest.fixture(autouse=True)
def _no_workers(monkeypatch):
    monkeypatch.setattr("synthgen.cli.preview.cores", lambda: 1)


def sheets(folder):
    return {path.name: np.array(Image.open(path)) for path in sorted(Path(folder).glob("*.png"))}


def test_draws_each_stream_and_augmentation_and_leaves_the_project_alone(cli, shell, write, make_masks, project):
    make_masks(count=3)
    write("r.yaml", STREETS)
    status = shell("git", "status", "--porcelain", "-uall").out
    assert "soiled+mirror: 3 samples in .synthgen/previews/r/02-soiled+mirror.png" in cli("preview", "r.yaml").out
    first = sheets(".synthgen/previews/r")
    assert list(first) == ["01-streets.png", "02-soiled+mirror.png", "02-soiled.png"]
    assert shell("git", "status", "--porcelain", "-uall").out == status
    assert not Path("stores").exists()

    cli("preview", "r.yaml", "--stream", "streets")
    again = sheets(".synthgen/previews/r")
    assert list(again) == ["01-streets.png"]
    assert np.array_equal(again["01-streets.png"], first["01-streets.png"])


def test_a_split_source_shows_the_same_train_side_with_and_without_its_readers(cli, write, make_folders):
    make_folders(each=4)
    recipe = """
        name: r
        sources: {photos: {format: folders, path: photos, split: {train: 0.75, test: 0.25}}}
        generators: {soiled: {type: soil, from: photos, kinds: [dust], cover: [0.01, 0.02]}}
        splits: {test: [{from: photos}], train: [{from: soiled}]}
    """
    assert "photos: 6 samples" in cli("preview", write("r.yaml", recipe), "--out", "all").out
    cli("preview", "r.yaml", "--stream", "photos", "--out", "one")
    assert np.array_equal(sheets("all")["01-photos.png"], sheets("one")["01-photos.png"])
    assert not Path("stores").exists()


def test_a_box_is_drawn_around_its_object_before_and_after_a_flip(cli, write):
    image("photos/a.png", (80, 60), white=(8, 12, 32, 40))
    coco("photos/labels.json", [{"bbox": [8, 12, 24, 28]}], files=["a.png"], size=(80, 60))
    write("r.yaml", STREETS)
    source = "sources.streets={format: coco, path: photos}"
    cli("preview", "r.yaml", "--set", source, "--set", "splits.train=[{from: streets, augment: mirror}]", "--out", "o")
    lefts = []
    for sheet in sheets("o").values():
        sheet = sheet[60:-30]  # between the legend and the caption
        white, drawn = np.nonzero(sheet.min(axis=2) > 200), np.nonzero((sheet == colour(0)).all(axis=2))
        assert np.allclose([drawn[1].min(), drawn[1].max()], [white[1].min(), white[1].max()], atol=3)
        assert abs(drawn[0].max() - white[0].max()) <= 3
        lefts.append(drawn[1].min())
    assert sorted(lefts) == [2 + 5 * 8, 2 + 5 * (80 - 32)]


def test_says_so_before_a_fit_which_a_build_then_reuses(cli, write, monkeypatch):
    make_artwork()
    write(
        "r.yaml",
        """
        name: signs
        generators:
          rendered: {type: render_signs, artwork: artwork, size: 32}
          gan: {type: dcgan, train_on: [rendered], size: 32, steps: 4}
        splits:
          train: [{from: gan, count: 8}]
        """,
    )
    monkeypatch.setattr(logging.getLogger("synthgen"), "handlers", [logging.lastResort])  # as outside pytest
    quick = cli("preview", "r.yaml", "--stream", "rendered", "--samples", 4, "--out", "o")
    assert (quick.out, quick.err) == ("rendered: 4 samples in o/01-rendered.png\n", "")
    err = cli("preview", "r.yaml", "--samples", 4, "--out", "o").err
    assert err.index("'gan' has no fitted model yet") < err.index("Fitting gan")
    assert cli("preview", "r.yaml", "--stream", "gan", "--samples", 4, "--out", "o").err == ""
    assert "gan (cached)" in cli("build", "r.yaml", "--out", "built").out


def test_kept_signs_are_those_that_the_recipe_draws_now(cli, write, here):
    make_artwork()
    write(
        "r.yaml",
        "{name: r, generators: {s: {type: render_signs, artwork: artwork}}, splits: {train: [{from: s, count: 9}]}}",
    )

    def sheet(*options):
        cli("preview", "r.yaml", "--out", "o", "--samples", 3, *options)
        return Path("o/01-s.png").read_bytes()

    first = sheet()
    (kept,) = (here.parent / "cache").rglob("*.npz")
    written = kept.stat().st_mtime_ns
    assert (sheet(), kept.stat().st_mtime_ns) == (first, written)
    assert sheet("--set", "seed=1") != first
    kept.write_bytes(kept.read_bytes()[:99])
    assert sheet() == first


def test_workers_draw_the_same_sheets(cli, write, make_masks, shell):
    make_masks(count=2)
    cli("preview", write("r.yaml", STREETS), "--out", "alone")
    script = "import synthgen.cli.preview as p, synthgen.cli.main as m; p.cores = lambda: 2; m.main()"
    shell("python", "-c", script, "preview", "r.yaml", "--out", "shared")
    alone, shared = sheets("alone"), sheets("shared")
    assert alone.keys() == shared.keys()
    assert all(np.array_equal(alone[name], shared[name]) for name in alone)


def test_a_small_source_shows_every_variant_of_its_frames(cli, write):
    make_kitti(count=1)
    recipe = """
        name: r
        sources: {frames: {format: kitti, path: kitti, read: [boxes, lidar]}}
        generators: {faulty: {type: sensor_faults, from: frames, faults: [gaussian]}}
        splits: {train: [{from: faulty}]}
        output: {image: png}
    """
    out = cli("preview", write("r.yaml", recipe), "--out", "o").out
    assert out == "frames: 1 sample in o/01-frames.png\nfaulty: 4 samples in o/02-faulty.png\n"


def test_any_names_give_distinct_files_in_the_folder(cli, write, make_folders):
    make_folders(classes=("pėsčiųjų perėja", "行人" * 30), each=1)
    recipe = """
        name: r
        sources: {../up: {format: folders, path: photos}}
        augmentations: {a/b: [{Resize: {size: [1, 300]}}], a?b: [{Resize: {size: [300, 1]}}]}
        splits: {train: [{from: ../up, augment: a/b}, {from: ../up, augment: a?b}]}
    """
    write("o/01-mine.png", "not a sheet")
    cli("preview", write("r.yaml", recipe), "--out", "o")
    names = {path.name for path in Path("o").iterdir()}
    assert names == {"01-___up.png", "01-___up+a_b~0.png", "01-___up+a_b~1.png", "01-mine.png"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--stream", "soild"], "Did you mean 'soiled'?"),
        (["--out", "streets/sheets"], "which the recipe reads"),
        (["--out", "r.yaml"], "r.yaml is a file"),
    ],
)
def test_refuses(cli, write, make_masks, options, message):
    make_masks(count=1)
    assert message in cli("preview", write("r.yaml", STREETS), *options, code=2).err


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 3), st.integers(0, 99))
def test_overlays_cover_exactly_the_labelled_pixels(height, width, scale, seed):
    ids = np.random.default_rng(seed).integers(3, size=(height, width), dtype=np.uint8)
    objects = Objects(np.array([[0, 0, width, height]] * 2, np.float32), np.array([0, 1]), {}, ids.astype(np.uint16))
    sample = Sample(np.zeros((height, width, 3), np.uint8), mask=ids, objects=objects, soiling=ids)
    sample.depth, colours = ids.astype(np.float32), [colour(5), colour(40), colour(0)]
    layers, large = overlays(sample, (width * scale, height * scale), colours), ids.repeat(scale, 0).repeat(scale, 1)
    assert np.array_equal(layers.pop("mask")[..., :3], np.array(colours)[large])
    assert [np.array_equal(layer[..., 3] > 0, large > 0) for layer in layers.values()] == [True] * 3
    assert len(labelled_sheet("", [sample], "abc", dict(zip("abc", colours, strict=True)), 400)) > 30

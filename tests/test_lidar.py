"""KITTI's scans, calibration and 3D boxes, through augmentations, shards, exports and sensor faults."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kitti_files import BEAMS, HEIGHT, P2, WIDTH, corners, make_kitti, pixels, scan
from PIL import Image

import synthgen
from synthgen.generators.faults.beams import beams_of
from synthgen.lidar import in_camera, points_in_image
from synthgen.sample import Lidar


@pytest.fixture
def build(cli, write):
    make_kitti()

    def run(steps=(), copies=1, code=0, out="out", **source):
        source = {"format": "kitti", "path": "kitti", "read": ["boxes", "lidar"]} | source
        recipe = {"name": "k", "sources": {"frames": {key: value for key, value in source.items() if value}}}
        entry = {"from": "frames", "copies": copies, "augment": "steps"}
        recipe |= {"augmentations": {"steps": steps}, "splits": {"train": [entry]}, "output": {"image": "png"}}
        result = cli("build", write("r.yaml", json.dumps(recipe)), "--out", out, code=code)
        return result.err if code else list(synthgen.load(out))

    return run


def lidar_of(item):
    return Lidar(item["points"].numpy(), item["calibration"])


def frames(root):
    """Each frame's scan, calibration and label values, whatever its number."""
    found = []
    for file in Path(root).rglob("*.bin"):
        calibration, labels = (file.parents[1] / name / f"{file.stem}.txt" for name in ("calib", "label_2"))
        rows = [(row.split()[0], *map(float, row.split()[1:])) for row in labels.read_text().splitlines()]
        found.append((file.read_bytes(), calibration.read_text().strip(), rows))
    return sorted(found)


def test_lidar_survives_shards_a_webdataset_source_and_both_ways_to_export(build, cli):
    for item in build():
        assert np.array_equal(item["points"], scan(int(Path(item["json"]["source"]).stem)))
        assert np.array_equal(item["calibration"]["P2"], P2)
    batch = next(iter(synthgen.load("out").loader(2)))
    assert [boxes.shape for boxes in batch["boxes_3d"]] == [(2, 7)] * 2 and len(batch["points"]) == 2
    build(format="webdataset", path="out", read=None, out="again")
    for place in ("out", "again", "kitti"):
        cli("export", place, "--to", "kitti", "--out", f"from_{place}")
        assert frames(f"from_{place}") == frames("kitti") != []
        assert "no place for them: LiDAR scans" in cli("export", place, "--to", "coco", "--out", f"coco_{place}").out


def test_hugging_face_loads_scans(build, tmp_path):
    import datasets

    items = build()
    for row, item in zip(datasets.load_dataset("out", cache_dir=str(tmp_path))["train"], items, strict=True):
        assert np.array_equal(row["points.npy"], item["points"]) and row["calib.txt"].startswith("P2: ")


def test_without_asking_only_boxes_are_read_and_the_card_says_so(build):
    assert all("points" not in item for item in build([{"RandomRotation": {"degrees": 5}}], read=None))
    assert "For its LiDAR too" in Path("out/README.md").read_text()


def test_unlabelled_frames_keep_their_scans(build):
    make_kitti(count=1, side="testing")
    Path("kitti/testing/label_2/000000.txt").unlink()
    [item] = build(unlabelled="only")
    assert "boxes" not in item and np.array_equal(item["points"], scan())


def test_points_and_boxes_follow_mirrors_resizes_crops_and_shifts(build):
    plain = {item["json"]["source"]: item for item in build(out="plain")}
    steps = [
        {"RandomHorizontalFlip": {"p": 0.5}},
        {"RandomAffine": {"degrees": 0, "translate": 0.02, "scale": [0.9, 1.1], "p": 1}},
        {"RandomCrop": {"size": [90, 300], "padding": 4}},
        {"Resize": {"size": [130, 500]}},
    ]
    mirrored = set()
    for item in build(steps, copies=6):
        before, camera, box = plain[item["json"]["source"]], item["calibration"]["P2"], item["boxes_3d"][0].tolist()
        mirrored.add(is_mirrored := "RandomHorizontalFlip" in item["json"]["augmentations"])
        side = [-1 if is_mirrored else 1, 1, 1]
        shown = pixels(corners(box), camera) + 0.5
        assert [*shown.min(axis=0), *shown.max(axis=0)] == pytest.approx(item["boxes"][0].tolist(), abs=0.01)
        front, old_front = (corners(own["boxes_3d"][0])[:4].mean(axis=0) for own in (item, before))
        assert front == pytest.approx(old_front * side, abs=1e-4)
        assert np.allclose(in_camera(lidar_of(item)), in_camera(lidar_of(before)) * side)
        assert np.cos(item["json"]["alpha"][0] - box[6] + np.arctan2(box[3], box[5])) == pytest.approx(1)
        assert camera[0, 0] > 0 and item["json"]["location"][1] == [-1000] * 3 and item["json"]["alpha"][1] == -10
    assert mirrored == {True, False}


@pytest.mark.parametrize(
    "step",
    [
        "RandomVerticalFlip",
        "RandomPerspective",
        "RandomErasing",
        "RandomElasticTransform",
        {"RandomAffine": {"degrees": 0, "shear": 3}},
        {"RandomRotation90": {"times": [0, 2]}},
    ],
)
def test_what_lidar_cannot_follow_is_refused(build, step):
    assert (step if isinstance(step, str) else next(iter(step))) in build([step], code=2)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("velodyne/000001.bin", None, "000001.png: no scan in velodyne/ has this name"),
        ("velodyne/000001.bin", b"\0" * 21, "000001.bin: cut short"),
        ("calib/000001.txt", b"\nP2: 1 2 x", "000001.txt:2: P2 should be 12 numbers"),
        ("calib/000001.txt", b"P2:" + b" 1" * 12, "no line for R0_rect or Tr_velo_to_cam"),
    ],
)
def test_a_bad_scan_or_calibration_is_named_or_skipped(build, file, content, message):
    path = Path("kitti/training", file)
    path.write_bytes(content) if content else path.unlink()
    assert message in build(code=2)
    assert len(build(skip_bad_files=True)) == 1


def test_only_points_ahead_and_in_the_frame_are_projected():
    to_camera = np.array([[0.0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0]])
    camera = np.array([[100.0, 0, 50, 0], [0, 100, 20, 0], [0, 0, 1, 0]])
    points = np.array([[10, 2, -1, 0], [-10, 0, 0, 0], [10, 6, 0, 0]], np.float32)
    lidar = Lidar(points, {"P2": camera, "R0_rect": np.eye(3), "Tr_velo_to_cam": to_camera})
    assert [part.tolist() for part in points_in_image(lidar, 40, 100)] == [[30], [30], [10]]


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from([0, -np.pi]), st.booleans(), st.booleans())
def test_beams_are_recovered(seed, first_bearing, mirrored, only_ahead):
    points = scan(seed, first_bearing) * np.array([1, -1 if mirrored else 1, 1, 1], np.float32)
    if only_ahead and not first_bearing:  # as in velodyne_reduced
        points = points[points[:, 0] > abs(points[:, 1])]
    assert np.array_equal(beams_of(points), points[:, 3])


@pytest.fixture
def faults(cli, repository):
    recipe = repository / "recipes" / "kitti_robustness.yaml"
    return lambda source, *more, code=0: cli(
        "build", recipe, "--set", f"source={source}", "--out", "out", *more, code=code
    )


def test_the_recipe_gives_the_presets(faults):
    faults(make_kitti())
    items = list(synthgen.load("out"))
    cases = Counter((item["json"]["fault"], item["json"]["fault_variant"]) for item in items)
    assert len(cases) == 7 and set(cases.values()) == {2}
    for item in items:
        fault, variant, source = (item["json"][key] for key in ("fault", "fault_variant", "source"))
        image, points = item["image"].permute(1, 2, 0).numpy(), item["points"].numpy()
        clean_image, clean_points = np.asarray(Image.open(f"kitti/{source}")), scan(int(Path(source).stem))
        assert image.shape == (HEIGHT, WIDTH, 3) and item["json"]["location"][0][2] == 12
        if variant in ("clean", "ssn_lidar"):
            assert np.array_equal(image, clean_image)
        elif fault == "gaussian":  # a quarter of a standard deviation lies within what clipping leaves of grey
            assert np.mean(abs(image - clean_image.astype(int)) <= 191.25 / 4) == pytest.approx(0.1974, abs=0.005)
        else:
            assert np.array_equal(image, clean_image * (np.arange(HEIGHT) % 4 == 0)[:, None, None])
        if variant in ("clean", "ssn_camera"):
            assert np.array_equal(points, clean_points)
        elif fault == "gaussian":
            assert (points - clean_points).std(axis=0) == pytest.approx([0.15, 0.15, 0.15, 0], abs=0.006)
        else:
            assert np.array_equal(points, clean_points[np.isin(clean_points[:, 3], range(0, BEAMS, 4))])


@pytest.mark.parametrize("order", ["shuffled", "by bearing"])
def test_a_scan_in_another_order_is_refused(faults, order):
    make_kitti()
    points = scan()
    keys = np.random.default_rng(0).random(len(points)) if order == "shuffled" else np.arctan2(*points.T[:2])
    points[np.argsort(keys)].tofile("kitti/training/velodyne/000001.bin")
    assert "000001.png is not stored beam by beam" in faults("kitti", code=2).err


def test_real_scans_have_64_beams_that_point_ever_lower(shared):
    for file in sorted((shared / "scenes" / "kitti").rglob("*.bin")):
        points = np.fromfile(file, np.float32).reshape(-1, 4)
        beams, slopes = beams_of(points), points[:, 2] / np.hypot(points[:, 0], points[:, 1])
        assert beams.max() == BEAMS - 1
        assert (np.diff([np.median(slopes[beams == beam]) for beam in range(0, BEAMS, 4)]) < 0).all()

"""synthgen evaluate on masks and boxes."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from evaluate_fixtures import evaluate, trains_on
from PIL import Image
from scene_fixtures import COLOURS, STREETS, dense, scenes

from synthgen.sample import Objects, Sample

__all__ = ["dense", "evaluate"]  # fixtures

BOXES = "name: r\nsources: {s: {format: yolo, path: streets}}\nsplits: {train: [{from: s}]}"


def test_a_segmenter_learns_is_scored_by_condition_and_loads_again(dense, write):
    from synthgen.evaluate.saved import load_model

    scenes("streets")
    scenes("test")
    scenes("reordered", names=("sign", "road", "car"))
    write("reordered/classes.txt", "sign\nroad\ncar\n")
    scenes("swapped", names=("road", "sign", "car"))
    write("r.yaml", STREETS)
    report = dense("--test", "reordered", "--test", "swapped", "--arm", "real", "--save-model", "model", steps=60)
    arms = {name: found["arms"]["real"] for name, found in report["conditions"].items()}
    assert list(report["arms"]) == ["real"]
    assert arms["test"]["miou"] > 0.7 and arms["reordered"]["miou"] > 0.7
    assert arms["swapped"]["classes"]["car"]["miou"] < 0.05 < 0.8 < arms["swapped"]["classes"]["road"]["miou"]
    metrics = json.loads(Path(report["results"], "metrics.json").read_text())
    assert metrics["conditions"]["test"]["miou"]["real"] == round(arms["test"]["miou"], 4)

    shutil.rmtree("backbone")
    segmenter = load_model("model")
    answers = np.stack([segmenter(np.array(Image.open(f"test/images/{n}.png"))) for n in range(8)])[:, 4:]
    truth = np.stack([Image.open(f"test/masks/{n}.png") for n in range(8)])[:, 4:]
    overlaps = [((answers == c) & (truth == c)).sum() / ((answers == c) | (truth == c)).sum() for c in range(3)]
    assert segmenter.classes == tuple(COLOURS)
    assert np.mean(overlaps) == pytest.approx(arms["test"]["miou"])
    assert segmenter(np.zeros((100, 37, 3), np.uint8)).shape == (100, 37)


def test_test_splits_are_conditions_by_entry_and_copies_of_a_frame_count_once(dense, write):
    scenes("streets", 12)
    recipe = STREETS.replace("ignore: 3", "ignore: 3, split: {train: 0.5, test: 0.5}")
    write("r.yaml", recipe + "      test: [{from: streets}, {from: streets, augment: soft, copies: 2}]")
    text = dense(test=None, seeds=2, as_json=False)
    assert "Tested on 18 images (6 independent) of 3 classes" in text
    assert "On streets, 6 images:" in text and "On streets+soft, 12 images (6 independent):" in text
    assert text.count("classical against real") == text.count("IoU by class") == 2


def test_a_test_folder_takes_the_sources_class_map_and_a_long_drive_counts_in_stretches(dense, write):
    scenes("streets")
    scenes("test", 32, file="drive1_{:02}")
    write("r.yaml", STREETS.replace("ignore: 3", "ignore: 3, class_map: {car: thing, sign: thing}"))
    report = dense("--arm", "real")
    assert set(report["arms"]["real"]["classes"]) == {"road", "thing"}
    assert (report["setup"]["test_groups"], report["notes"]) == (3, [])


@pytest.mark.parametrize(
    ("options", "test", "message"),
    [
        ([], None, "as images/ and masks/: --test DIR"),
        ([], "test/images", "with no mask"),
        (["--test", "streets"], "test", "streets/images/0.png is a copy of images/0.png of the source 'streets'"),
        (["--arm", "clasical"], "test", "Did you mean 'classical'?"),
        (["--arm", "adapted"], "test", "a split of unlabelled frames"),
        (["--one-class"], "test", "samples of 'train' have no boxes"),
        (["--task", "depth"], "test", "should be one of classification, segmentation, detection"),
        (["--model", "backbone"], "test", "A segmenter takes --backbone"),
        (["--save-model", "backbone"], "test", "saving would replace"),
    ],
)
def test_bad_input_is_explained(dense, write, options, test, message):
    scenes("streets", 2)
    scenes("test", 2)
    write("r.yaml", STREETS)
    assert message in dense(*options, test=test, code=2)


def test_a_backbone_of_one_fixed_size_is_refused(evaluate, write):
    import timm
    from safetensors.torch import save_file

    scenes("streets", 2)
    scenes("test", 2)
    write("r.yaml", STREETS)
    fixed, shape = {"img_size": 64, "dynamic_img_size": False}, {"input_size": [3, 64, 64]}
    write("vit/config.json", json.dumps({"architecture": "test_vit", "model_args": fixed, "pretrained_cfg": shape}))
    save_file(timm.create_model("test_vit", **fixed).state_dict(), "vit/model.safetensors")
    assert "Use a ResNet or a MobileNet" in evaluate("--backbone", "vit", code=2)


def test_a_detector_learns_from_one_format_is_tested_on_another_and_loads_again(cli, dense, write):
    from synthgen.evaluate.saved import load_model

    scenes("streets", 16, labels="labels")
    scenes("test", names=("sign", "road", "car"), labels="labels")
    cli("export", "test", "--to", "coco", "--out", "as_coco")
    write("r.yaml", BOXES)
    report = dense("--test", "as_coco", "--save-model", "model", steps=80)
    yolo, coco = (found["arms"]["real"] for found in report["conditions"].values())
    assert yolo["also"]["AP50"] > 0.9 and yolo["ap"] > 0.5
    assert coco["ap"] == pytest.approx(yolo["ap"], abs=0.02)

    detector, image = load_model("model"), Image.open("test/images/0.png").resize((128, 96))
    found = detector(np.array(image))
    car = found.boxes[found.labels.tolist().index(detector.classes.index("car"))]
    x, y, width, height = np.loadtxt("test/labels/0.txt")[0, 1:] * (128, 96, 128, 96)
    assert car == pytest.approx([x - width / 2, y - height / 2, x + width / 2, y + height / 2], abs=6)


def test_one_class_scores_boxes_whose_names_the_dataset_lacks(dense, write):
    scenes("streets", labels="labels")
    scenes("test", labels="labels")
    write("test/classes.names", "a\nb\nc")
    write("r.yaml", BOXES)
    assert "none of its classes is in the dataset" in dense(code=2)
    report = dense("--one-class", seeds=2)
    assert trains_on(report) == {"real": "s"}
    assert report["arms"]["real"]["classes"]["object"]["images"] == 8


def test_boxes_that_placing_renames_are_kept_in_the_real_arm_and_the_test_set(dense, write, artwork, monkeypatch):
    monkeypatch.setattr("synthgen.generators.place.bank._MOST", 8)
    scenes("streets", 16, labels="labels")
    scenes("test", labels="labels")
    write(
        "r.yaml",
        """
        name: r
        sources: {s: {format: yolo, path: streets}}
        generators:
          drawn: {type: render_signs, artwork: artwork}
          placed: {type: place, from: s, bank: drawn, like: [sign], label: plate, boxes: true}
        splits: {train: [{from: placed}]}
        """,
    )
    report = dense("--arm", "real", steps=80)
    assert report["arms"]["real"]["classes"]["plate"]["ap"] > 0.4
    assert not any("Left out" in note for note in report["notes"])


def test_what_a_dont_care_region_holds_is_neither_background_nor_a_mistake():
    from synthgen.evaluate.metrics import AveragePrecision
    from synthgen.learning.detection import Detection

    classes, boxes = ("Car", "DontCare"), np.array([[0, 0, 10, 10], [20, 20, 40, 40]], np.float32)
    frame = Sample(np.zeros((48, 48, 3), np.uint8), objects=Objects(boxes, np.arange(2), {"crowd": [False, True]}))
    objects = Detection(SimpleNamespace(classes=classes, side=48)).shrunk(frame).objects
    answers, rows = np.array([[[25, 25, 35, 35, 0.9, 0], [0, 0, 10, 10, 0.8, 0]]]), np.arange(1)
    found = AveragePrecision(classes, SimpleNamespace(objects=[objects])).measure(answers, rows, rows)
    assert found.by_class == {0: (1, pytest.approx(1))}

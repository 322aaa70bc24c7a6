"""synthgen score, on cases that are worked by hand in the comments."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kitti_files import make_kitti
from output_fixtures import store

from synthgen.sample import Objects, Sample
from synthgen.scoring.boxes import Boxes, Frame, overlaps

CLASSES = ["Car", "Van", "Pedestrian", "Person_sitting", "Tram", "DontCare"]


def box(place, score=None, name="Car", tall=50, right=0, x=0, y=0, turn=0, truncation=0, occlusion=0):
    """100 pixels wide and 2 x 2 x 4 metres. Boxes at different places are far apart."""
    left = 200 * place + right
    solid = (2, 2, 4, 10 * place + x, 1.5 + y, 20, turn) if name != "DontCare" else (-1,) * 3 + (-1000,) * 3 + (-10,)
    return [name, truncation, occlusion, 0, left, 100, left + 100, 100 + tall, *solid, *[score] * (score is not None)]


def sample(rows, classes):
    columns = {"truncation": 1, "occlusion": 2, "dimensions": slice(8, 11), "location": slice(11, 14), "rotation_y": 14}
    attributes = {name: [row[at] for row in rows] for name, at in columns.items()}
    attributes["crowd"] = [row[0] == "DontCare" for row in rows]
    corners = np.array([row[4:8] for row in rows], np.float32).reshape(-1, 4)
    labels = np.array([classes.index(row[0]) for row in rows], np.int64)
    return Sample(np.zeros((2, 2, 3), np.uint8), objects=Objects(corners, labels, attributes))


@pytest.fixture
def score(cli, write):
    def run(truth, found, *options, classes=CLASSES, code=0):
        """Both are lists of frames."""
        store({"val": [sample(rows, classes) for rows in truth]}, classes)
        for number, rows in enumerate(found):
            write(f"found/{number:06d}.txt", "".join(" ".join(map(str, row)) + "\n" for row in rows))
        result = cli("score", "data", "found", "--json", *options, code=code)
        return result.err if code else json.loads(result.out)["results"][0]["ap"]

    return run


def moderate(table):
    return [table[metric]["moderate"] for metric in ("2d", "bev", "3d")]


def test_precision_is_interpolated_over_recall(score):
    # Hit, miss, hit, miss, miss, hit of 4 cars: precision 1 up to recall 1/4, 2/3 up to 1/2, 1/2 up to 3/4, then 0.
    truth = [[box(0), box(1)], [box(0), box(1)], []]
    found = [[box(0, 0.9), box(5, 0.8), box(1, 0.4)], [box(1, 0.7), box(1, 0.6)], [box(0, 0.5)]]
    assert moderate(score(truth, found)["Car"]) == pytest.approx([100 * (1 + 2 / 3 + 1 / 2) / 4] * 3)
    # Of recall 0, 0.1, ..., 1, three points have precision 1, three 2/3 and two 1/2.
    assert moderate(score(truth, found, "--points", "11")["Car"]) == pytest.approx([100 * (3 + 2 + 1) / 11] * 3)


def test_many_objects_are_sampled_as_the_devkit_does(score):
    # Of 80 cars, hit 2k is step k. 41 are found: step 20 is hit 40, and the devkit gives the last hit a step too.
    # Ten mistakes follow hit 20, so steps 1 to 10 have precision 1, and 11 to 21 the best later one, 41/51.
    found = [box(n, 100 - n) for n in range(41)] + [box(90 + n, 80.5) for n in range(10)]
    ap = score([[box(n) for n in range(80)]], [found])["Car"]
    assert moderate(ap) == pytest.approx([100 * (10 + 11 * 41 / 51) / 40] * 3)


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ({"right": 17}, [100, 100, 100]),  # 83/117 = 0.709
        ({"right": 18}, [0, 100, 100]),  # 82/118 = 0.695
        ({"x": 0.7}, [100, 100, 100]),  # 3.3/4.7 = 0.702
        ({"x": 0.71}, [100, 0, 0]),
        ({"y": 0.36}, [100, 100, 0]),  # 1.64/2.36 = 0.695
        ({"turn": math.pi / 2}, [100, 0, 0]),  # 4/12
        ({"turn": math.pi}, [100, 100, 100]),
    ],
)
def test_each_metric_has_its_own_overlap(score, error, expected):
    assert moderate(score([[box(0)]], [[box(0, 1, **error)]])["Car"]) == expected


def test_difficulties_include_the_easier_ones(score):
    # Only the easy one is found: 1 of 1, 1 of 4 and 1 of 5. The last three count nowhere.
    harder = [box(1, tall=40), box(2, occlusion=1), box(3, truncation=0.3), box(4, occlusion=2, truncation=0.5)]
    never = [box(5, tall=25), box(6, occlusion=3), box(7, truncation=0.51)]
    ap = score([[box(0, truncation=0.15), *harder, *never]], [[box(0, 0.5), box(6, 0.9)]])
    assert ap["Car"]["3d"] == pytest.approx({"easy": 100, "moderate": 25, "hard": 20})
    assert ap["Pedestrian"]["3d"]["easy"] is None


@pytest.mark.parametrize(
    ("other", "claim", "expected"),
    [
        (box(1, name="Van"), box(1, 0.9), [100, 100, 100]),
        (box(1, name="Tram"), box(1, 0.9), [50, 50, 50]),
        (box(1, name="DontCare", tall=200), box(1, 0.9), [100, 50, 50]),
        (box(1, name="Tram"), box(2, 0.9, tall=24.9), [100, 100, 100]),
        (box(1, name="Tram"), box(2, 0.9, name="Pedestrian"), [100, 100, 100]),
    ],
)
def test_what_a_confident_claim_beside_a_hit_costs(score, other, claim, expected):
    assert moderate(score([[box(0), other]], [[claim, box(0, 0.5)]])["Car"]) == expected


def test_classes_have_their_own_overlaps(score):
    truth = [[box(0), box(1, name="Pedestrian"), box(2, name="Tram")]]
    found = [[box(0, 1, right=30), box(1, 1, "pedestrian", right=30), box(2, 1, "Tram")]]  # 70/130 = 0.54
    assert {name: ap["2d"]["easy"] for name, ap in score(truth, found).items()} == {"Car": 0, "Pedestrian": 100}
    assert [ap["2d"]["easy"] for ap in score(truth, found, "--iou", "car=.5", "--iou", "Tram=0.9").values()] == [
        100
    ] * 3
    assert (
        score([[box(0, name="ox cart")]], [[box(0, 1, "ox_cart")]], classes=["ox cart"])["ox_cart"]["3d"]["easy"] == 100
    )


def test_a_2d_detector_gets_only_2d_scores_and_a_silent_one_zero(score):
    assert moderate(score([[box(0)]], [[["Car", *box(0, 1, "DontCare")[1:]]]])["Car"]) == [100, None, None]
    assert moderate(score([[box(0)]], [[]])["Car"]) == [0, 0, 0]


@settings(max_examples=60)
@given(st.floats(-4, 4), st.floats(0, 3.9), st.floats(-60, 60), st.sampled_from([0, math.pi]))
def test_a_box_pushed_along_its_heading_overlaps_by_its_length(turn, push, x, about):
    def boxes(x, z, turn):
        return Boxes([Frame(["car"], np.array([[0, 0, 1, 1, 1.5, 1.7, 4, x, 1, z, turn, 0, 0, 1]]))])

    pushed = boxes(x + push * math.cos(turn), 30 - push * math.sin(turn), turn + about)
    assert overlaps(boxes(x, 30, turn), pushed, np.array([0]), "3d").shares == pytest.approx([(4 - push) / (4 + push)])


@pytest.mark.parametrize(
    ("found", "options", "message"),
    [
        ([[]], [], "lacks 000001.txt"),
        ([[], [], []], [], "000002.txt fit none"),
        ([[], [box(0, 1), box(0)]], [], "000001.txt:2: has 15 columns"),
        ([[], [box(0, "nan")]], [], "000001.txt:1: score should be a number"),
        ([[], [box(0, 1, tall=-5)]], [], "000001.txt:1: the box should be left, top"),
        ([[], []], ["--iou", "Cars=0.5"], "Did you mean 'Car'"),
        ([[], []], ["--iou", "Car=70"], "a share below 1"),
        ([[], []], ["--split", "test"], "no split 'test'"),
    ],
)
def test_bad_input_is_named(score, found, options, message):
    assert message in score([[box(0)], []], found, *options, code=2)


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'"labels":[0]', b'"labels":[9]'), (b'"rotation_y":[0]', b'"rotation_y":[ ]'), (b"[[0.0,", b"[[{ },")],
)
def test_a_damaged_label_is_named(score, cli, old, new):
    score([[box(0)]], [[]])
    (shard,) = Path("data").glob("*.tar")
    assert old in shard.read_bytes()
    shard.write_bytes(shard.read_bytes().replace(old, new, 1))
    assert "is damaged" in cli("score", "data", "found", code=2).err


def test_min_ap_is_that_of_the_worse_single_sensor(cli, repository, write):
    cli("build", repository / "recipes/kitti_robustness.yaml", "--set", f"source={make_kitti()}", "--out", "out")
    cli("export", "out", "--to", "kitti", "--out", "frames")
    missed = {("gaussian", "ssn_lidar"): "1", ("gaussian", "asn"): "01", ("downsample", "ssn_camera"): "01"}
    for row in csv.DictReader(Path("frames/Kitti/raw/training/variants.csv").read_text().splitlines()):
        car = Path(f"frames/Kitti/raw/training/label_2/{row['frame']}.txt").read_text().splitlines()[0]
        is_missed = Path(row["source"]).stem[-1] in missed.get((row["fault"], row["fault_variant"]), "")
        write(f"found/train-000{row['frame']}.txt", "" if is_missed else f"{car} 0.9")
    scores = json.loads(cli("score", "out", "found", "--json").out)
    assert [result["ap"]["Car"]["3d"]["hard"] for result in scores["results"]] == [100, 0, 100, 100, 100, 50, 0]
    assert {fault: ap["Car"]["3d"]["hard"] for fault, ap in scores["min_ap"].items()} == {
        "downsample": 0,
        "gaussian": 50,
    }
    assert "gaussian minAP - 50.0 50.0" in " ".join(cli("score", "out", "found").out.split())

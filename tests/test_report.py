"""What synthgen report puts on its page. test_report_page.py opens one in a browser."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
from evaluate_fixtures import PHOTOS, corners
from kitti_files import make_kitti
from report_fixtures import SOILED, data_of, flat_streets, pixels_of, report
from sign_fixtures import make_artwork

from synthgen.report import gallery, survey

__all__ = ["flat_streets", "report"]  # fixtures

GAN = """
    name: signs
    generators:
      rendered: {type: render_signs, artwork: artwork, size: 32}
      gan: {type: dcgan, train_on: [rendered], size: 32, steps: 4}
    augmentations:
      soft: [{RandomGaussianNoise: {std: 0.02, p: 1}}]
    splits:
      train: [{from: gan, count: 8}, {from: rendered, count: 8}, {from: rendered, count: 8, augment: soft}]
"""


def page():
    return Path("page.html").read_text(encoding="utf-8")


def assert_befores_show_the_source(samples, caption):
    assert samples
    for sample in samples:
        assert caption in sample["before"]["caption"]
        grey = 40 + 50 * int(Path(sample["facts"]["source"]).stem)
        assert np.abs(pixels_of(sample["before"]["image"]) - grey).max() <= 2


def test_a_rare_stream_and_every_class_are_shown_from_few_shards(report, cli, make_folders, monkeypatch, snapshot):
    make_folders("many", classes="abcde", each=1)
    make_folders("few", classes="f", each=1)
    monkeypatch.setattr(survey, "_ENOUGH_SAMPLES", 100)
    data = report(
        """
        name: r
        sources: {many: {format: folders, path: many}, few: {format: folders, path: few}}
        splits: {train: [{from: many, count: 1980}, {from: few, count: 20}]}
        output: {shard_size: 100}
        """,
        "--samples=6",
    )
    assert Counter(sample["facts"]["class"] for sample in data["samples"]) == Counter("abcdef")
    first = page()
    (read,) = {sample["shard"] for sample in data["samples"]}
    for shard in Path("out").glob("*.tar"):
        if shard.name != read:
            shard.unlink()
    before = snapshot("out")
    assert "6 of 2,000 samples" in cli("report", "out", "--out", "page.html", "--samples=6").out
    assert (page(), snapshot("out")) == (first, before)


def test_a_class_that_few_masks_have_is_looked_for(report, flat_streets, monkeypatch):
    flat_streets(count=20)
    monkeypatch.setattr(gallery, "_MOST_BYTES", 1)
    data = report("{name: r, sources: {s: {format: masks, path: streets}}, splits: {train: [{from: s}]}}")
    assert [sample["classes"] for sample in data["samples"]] == [[0, 1], [0, 1, 2]]


def test_before_is_the_clean_twin_or_else_the_recipes_source(report, flat_streets, cli, caplog):
    flat_streets()
    assert_befores_show_the_source(report(SOILED.replace("kinds:", "twin: true, kinds:"))["samples"], "twin")
    assert [sample["before"] for sample in report(SOILED)["samples"]] == [None] * 9
    assert_befores_show_the_source(report(SOILED, "--recipe", "r.yaml")["samples"], "the source's own")

    shutil.copytree("streets", "other")
    cli("report", "out", "--out", "page.html", "--recipe", "r.yaml", "--set", "sources.streets.path=other")
    assert "'streets' is not the source that the dataset was built from" in caplog.text
    assert not any(sample["before"] for sample in data_of("page.html")["samples"])


def test_before_is_a_plain_sample_of_the_same_source(report, flat_streets, make_masks):
    flat_streets()
    make_masks("other", classes=("road", "sky", "car"))  # with the same file names
    data = report(
        """
        name: r
        sources: {other: {format: masks, path: other}, streets: {format: masks, path: streets}}
        generators: {foggy: {type: weather, from: streets, kinds: [fog]}}
        augmentations: {dark: [{RandomGamma: {gamma: [2, 2], p: 1}}]}
        splits: {train: [{from: other}, {from: streets, augment: dark}, {from: streets}, {from: foggy}]}
        """
    )
    changed = [sample for sample in data["samples"] if sample["facts"]["augment"] or "weather" in sample["facts"]]
    assert_befores_show_the_source(changed, "the same image in train-")
    assert sum(bool(sample["before"]) for sample in data["samples"]) == len(changed) >= 6


def test_lidar_is_drawn_and_a_fault_is_set_against_the_clean_frame(report):
    make_kitti(count=1)
    data = report(
        """
        name: r
        sources: {frames: {format: kitti, path: kitti, read: [boxes, lidar]}}
        generators: {faulty: {type: sensor_faults, from: frames, faults: [downsample]}}
        splits: {train: [{from: faulty}]}
        output: {image: png}
        """
    )
    samples = {sample["facts"]["fault_variant"]: sample for sample in data["samples"]}
    dots = {name: np.count_nonzero(pixels_of(own["layers"]["LiDAR"])[..., 3]) for name, own in samples.items()}
    assert dots["clean"] == dots["ssn_camera"] > 3 * dots["ssn_lidar"] > 0
    assert samples["asn"]["before"]["image"] == samples["clean"]["image"]
    assert [box["crowd"] for box in samples["clean"]["boxes"]] == [False, True]
    assert "fault_variant" in data["facets"]


def test_a_versioned_dataset_brings_its_recipe_and_survives_without_its_sources(
    cli, write, flat_streets, project, shell, caplog
):
    flat_streets()
    cli("build", write("r.yaml", SOILED))
    status = shell("git", "status", "--porcelain", "-uall").out
    assert Path(".synthgen/reports/r.html").resolve().as_uri() in cli("report", "r").out
    assert_befores_show_the_source(data_of(".synthgen/reports/r.html")["samples"], "the source's own")
    assert str(project) not in Path(".synthgen/reports/r.html").read_text(encoding="utf-8")
    assert shell("git", "status", "--porcelain", "-uall").out == status
    assert "DVC versions" in cli("report", "r", "--out", "stores/datasets/r/page.html", code=2).err

    write("stores/metrics/r/robustness/metrics.json", '{"attacks": {"fgsm": {"survives": 0.375}}}')
    shutil.rmtree("streets")
    cli("report", "r", "--out", "page.html")
    assert "The sources' own images are left out" in caplog.text
    assert "<td>fgsm</td><td>0.375</td>" in page()


def test_training_curves_follow_the_losses(report, cli, here):
    make_artwork()
    data = report(GAN)
    assert not any(sample["before"] for sample in data["samples"])  # two renders of one artwork are no pair
    assert page().count("<polyline") == 2
    (losses,) = (here.parent / "cache").rglob("losses.csv")
    losses.write_text("step,critic,generator\n1,5,0\n2,0,1\n")
    cli("report", "out", "--out", "page.html")
    assert 'points="50.00,0.0 100.00,100.0"' in page()
    assert 'points="50.00,100.0 100.00,80.0"' in page()
    losses.write_text("step,critic,generator\n1,5,0\n2,0\n")
    assert "losses.csv:3: expected a step" in cli("report", "out", code=2).err
    shutil.rmtree(losses.parent)
    cli("report", "out", "--out", "page.html")
    assert "No model was found for gan" in page()


def test_shows_what_evaluate_stored_and_says_when_that_is_of_another_build(report, cli, write):
    corners("photos")
    corners("test")
    options = ["--test", "test", "--steps", 2, "--seeds", 2, "--workers", 1, "--out", "out", "--json"]
    found = json.loads(cli("evaluate", write("r.yaml", PHOTOS), *options).out)
    report(PHOTOS)
    shown = page().partition('<section id="evaluation">')[2].partition("</section>")[0]
    for name, arm in found["arms"].items():
        assert f">{name}</span>" in shown
        assert f"<b>{arm['accuracy']:.1%}" in shown
    assert ">nw</span>" in shown
    assert "another build" not in shown
    report(PHOTOS.replace("copies: 2", "copies: 1"))
    assert "measured on another build" in page()
    write("out/evaluation/arms/metrics.json", "{\n<<<<<<< HEAD\n")
    assert "metrics.json:2: not valid JSON" in cli("report", "out", code=2).err


def test_refuses(report, cli, write, flat_streets):
    flat_streets(count=1)
    report(SOILED)
    write("other.yaml", SOILED.replace("name: r", "name: other"))
    for options, message in [
        (["nowhere"], "no such dataset"),
        (["out", "--out", "out/index.json"], "ends in .html"),
        (["out", "--out", "r.yaml/page.html"], "r.yaml is a file"),
        (["out", "--set", "seed=1"], "--recipe"),
        (["out", "--recipe", "other.yaml"], "the recipe of 'other'"),
    ]:
        assert message in cli("report", *options, code=2).err
    (shard,) = Path("out").glob("*.tar")
    whole = shard.read_bytes()
    for damaged in (whole[:-2000], whole.replace(b"\xff\xd8\xff", b"---"), whole.replace(b'{"stream"', b'["stream"')):
        shard.write_bytes(damaged)
        assert f"{shard.name}: " in cli("report", "out", code=2).err

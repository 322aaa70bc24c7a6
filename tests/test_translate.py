"""type: translate."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from street_fixtures import CAR, built, chain, make_streets, soil, street_mask

BLUE = {"blue": {"format": "images", "path": "blue/images"}}


def translate(**options):
    return {"type": "translate", "train_on": "source", "size": 32, "steps": 30, **options}


def blueness(samples):
    return np.mean([sample["png"].mean(axis=(0, 1)) @ (-1, 0, 1) for sample in samples])


def test_a_desoiler_restores_held_out_frames_and_leaves_clean_pixels_alone(cli, read_samples):
    make_streets(count=8)
    for name, image in make_streets("unseen", count=2).items():
        Image.fromarray(np.roll(image, 45, axis=1)).save(f"unseen/{name}")  # or it would be a near-duplicate
    dirt = soil(kinds=["mud"], cover=0.4, twin=True)
    unseen = {"unseen": {"format": "images", "path": "unseen/images"}}
    errors = []
    for last in ("g1", "g2"):
        generators = dirt, {**dirt, "from": "unseen"}, translate(train_on="g0", within="soiling", steps=70)
        built(
            cli,
            read_samples,
            *generators,
            sources=unseen,
            splits={"train": [{"from": "g0"}], "test": [{"from": last, "copies": 3}]},
        )
        samples = read_samples("out", "test")
        assert all((s["png"] == s["clean.png"])[s["soiling.png"] == 0].all() for s in samples)
        errors.append(np.mean([(s["png"].astype(float) - s["clean.png"]) ** 2 for s in samples]))
    assert errors[1] < errors[0] / 2


def test_one_cyclegan_goes_both_ways(cli, read_samples, here):
    make_streets()
    make_streets("blue", tint=(0.6, 0.8, 1))
    assert blueness(built(cli, read_samples, translate(target="blue", steps=30), sources=BLUE)) > 4
    backward = translate(target="blue", steps=30, direction="backward")
    assert blueness(built(cli, read_samples, backward, sources=BLUE)) < -4
    assert len(list(here.parent.rglob("weights.safetensors"))) == 1


@pytest.mark.parametrize(("direction", "sign"), [("forward", 1), ("backward", -1)])
def test_pix2pix_pairs_files_by_name_and_stays_within_classes(cli, read_samples, direction, sign):
    sources = make_streets()
    make_streets("blue", tint=(0.6, 0.8, 1))
    source = {"format": "masks", "path": "streets", "classes": "streets/classes.txt"}
    plain = {"plain": {"format": "images", "path": "streets/images"}}
    options = translate(train_on="plain", target="blue", method="pix2pix", direction=direction, within=["car"])
    for sample in built(cli, read_samples, options, source=source, sources=BLUE | plain):
        assert (sample["png"] == sources[sample["json"]["source"]])[street_mask() != CAR].all()
        assert sign * sample["png"][street_mask() == CAR].mean(axis=0) @ (-1, 0, 1) > 8
        assert (sample["mask.png"] == street_mask()).all()


def test_what_it_paints_over_loses_its_label(cli, read_samples):
    make_streets()
    Path("black").mkdir()
    for number in range(4):
        Image.fromarray(np.full((96, 128, 3), number, np.uint8)).save(f"black/{number}.png")
    sources = {"plain": {"format": "images", "path": "streets/images"}, "black": {"format": "images", "path": "black"}}
    samples = built(
        cli, read_samples, translate(train_on="plain", target="black", method="pix2pix", steps=80), sources=sources
    )
    assert np.mean([sample["mask.png"] == 255 for sample in samples]) > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "has no clean twins"),
        ({"target": "source"}, "nothing to learn"),
        ({"target": "blue", "within": "soiling"}, "no soiling map"),
        ({"target": "blue", "within": ["cat"]}, "Did you mean 'car'?"),
        ({"target": "blue", "method": "pix2pix"}, "none agree"),
    ],
)
def test_mistakes_are_explained(cli, options, message):
    make_streets(count=1)
    make_streets("blue", count=1)
    Path("blue/images/0.png").rename("blue/images/other.png")
    assert message in cli("build", chain(translate(**options), sources=BLUE), "--out", "out", code=2).err

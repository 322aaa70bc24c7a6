"""Adapting the reference segmenter to unlabelled frames."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from evaluate_fixtures import evaluate, trains_on
from PIL import Image
from scene_fixtures import dense, scenes

from synthgen.evaluate.adaptation import Discriminators
from synthgen.evaluate.pseudo_labels import pseudo_labels

__all__ = ["dense", "evaluate"]  # fixtures

RECIPE = """
    name: r
    sources:
      streets: {format: masks, path: streets, classes: [road, car, sign], ignore: 3}
      footage: {format: images, path: footage/images}
    generators:
      conditions: {type: discover, from: footage, domains: 2, features: ./backbone}
      restyled: {type: hallucinate, from: streets, target: conditions, preset: fast, features: ./backbone}
    splits:
      train: [{from: streets}, {from: restyled}]
      unlabelled: [{from: conditions}]
"""


@pytest.fixture
def footage(write):
    """Half of it is dark, and of another shape."""
    for folder in ("streets", "footage", "test"):
        scenes(folder)
    for path in sorted(Path("footage/images").iterdir())[:4]:
        Image.open(path).point(lambda level: level // 3).resize((20, 60)).save(path)
    write("r.yaml", RECIPE)


def test_each_way_to_adapt_is_an_arm_beside_the_one_that_it_starts_from(dense, footage):
    report = dense("--save-model", "model", steps=30)
    assert trains_on(report) == {
        "real": "streets",
        "plus_restyled": "streets, restyled",
        "discriminators": "streets, restyled, discriminators",
        "self_training": "streets, restyled, self_training",
        "adapted": "streets, restyled, discriminators, self_training",
    }
    adds = {found["against"]: found["adds"] for found in report["comparisons"] if found["arm"] == "adapted"}
    assert adds["plus_restyled"] == ["discriminators", "self_training"]
    assert adds["self_training"] == ["discriminators"]
    assert len({arm["miou"] for arm in report["arms"].values()}) == 5
    assert json.loads(Path("model/config.json").read_text())["synthgen"]["arm"] == "adapted"
    assert dense("--arm", "adapted", steps=30)["arms"] == {"adapted": report["arms"]["adapted"]}


def test_a_test_image_may_not_be_among_the_unlabelled_frames(dense, footage):
    shutil.copy("test/images/0.png", "footage/images/seen.png")
    assert "images/0.png is a copy of seen.png of the source 'footage'" in dense(code=2)


def test_each_discriminator_learns_its_own_domain_only():
    """What marks a real frame in one domain marks a hallucinated one in the other, so one for both would fail."""
    torch.manual_seed(0)
    sure, unsure = torch.tensor([9.0, 0]).view(1, 2, 1, 1).repeat(1, 1, 8, 8), torch.zeros(1, 2, 8, 8)
    discriminators, domains = Discriminators(2, [3, 7], "cpu"), np.array([3, 7])
    losses = [
        discriminators.play(torch.cat([sure, unsure]), domains, torch.cat([unsure, sure]), domains) for _ in range(150)
    ]
    assert losses[0].item() == pytest.approx(np.log(2), abs=0.1)
    assert losses[-1] > 2


def test_pseudo_labels_move_an_outline_onto_the_edge_and_overrule_a_doubtful_patch():
    images, logits = torch.full((4, 3, 64, 64), 0.2), torch.zeros(4, 2, 16, 16)
    images[:, :, :32] = 0.8
    logits[:, 0, :9], logits[:, 1, 9:] = 4, 4
    logits[:, :, 8] /= 4  # the outline is four pixels low
    logits[0, 1, 1:6, 4:12] = 4.5

    class Teacher(torch.nn.Module):
        def forward(self, images):
            shift = (images.shape[2] - 64) // 4
            return torch.nn.functional.pad(logits, (shift, 0, shift, 0))

    labels = pseudo_labels(Teacher(), images, [0, 1], np.random.default_rng(0))
    assert labels[:, 32:36].mean() > 0.8
    assert labels[0, 8:20, 20:44].mean() < 0.35

"""The DCGAN and its trainer."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from sign_fixtures import make_artwork, share_read_right

from synthgen.generators.dcgan.networks import Generator
from synthgen.generators.gan import trainer
from synthgen.generators.gan.objectives import OBJECTIVES, gradient_penalty

RECIPE = """
name: signs
generators:
  rendered: {type: render_signs, artwork: artwork, size: 32}
  gan: {type: dcgan, train_on: [rendered], size: 32, steps: 8}
splits:
  train: [{from: gan, count: 128}]
"""


@pytest.fixture
def build(cli, write, project):
    make_artwork()

    def run(code=0, **options):
        settings = [f"--set=generators.gan.{key}={value}" for key, value in options.items()]
        return cli("build", write("r.yaml", RECIPE), "--out", "out", *settings, code=code)

    return run


def model_folder():
    (folder,) = (path for path in Path(".synthgen/models").iterdir() if path.is_dir())
    return folder


@pytest.mark.parametrize(
    ("objective", "size"), [("non_saturating", 32), ("hinge", 64), ("wgan_gp", 32), ("boundary_seeking", 128)]
)
def test_each_objective_and_size_draws_new_signs_of_the_right_class(build, read_samples, objective, size):
    build(objective=objective, size=size, steps=4)
    samples = read_samples("out")
    assert {sample["jpg"].shape for sample in samples} == {(size, size, 3)}
    assert len({sample["jpg"].tobytes() for sample in samples}) == 128
    assert share_read_right(samples) > 0.97
    folder = model_folder()
    assert json.loads((folder / "model.json").read_text())["training"]["objective"] == objective
    assert np.loadtxt(folder / "losses.csv", delimiter=",", skiprows=1)[:, 0].tolist() == [1, 2, 3, 4]
    assert (folder / "losses.png").exists() and len(list(folder.glob("samples-*.jpg"))) == 4


@pytest.mark.parametrize(
    ("name", "critic", "generator"),
    [("non_saturating", 0.6010, 1.3133), ("hinge", 0, 1), ("wgan_gp", -2.0986, 1), ("boundary_seeking", 0.6010, 0.5)],
)
def test_losses_have_their_textbook_values(name, critic, generator):
    real, fake = torch.tensor([3.0]).log(), torch.tensor([-1.0])
    assert OBJECTIVES[name].critic(real, fake).item() == pytest.approx(critic, abs=1e-3)
    assert OBJECTIVES[name].generator(fake).item() == pytest.approx(generator, abs=1e-3)


def test_the_gradient_penalty_is_the_squared_excess_of_the_slope():
    images = torch.zeros(2, 1, 2, 2)
    assert gradient_penalty(lambda x: 2 * x.sum((1, 2, 3)), images, images + 1, torch.rand(2)).item() == 9


def test_an_interrupted_fit_resumes_to_the_same_model(build, snapshot, monkeypatch):
    monkeypatch.setattr(trainer, "_CHECKPOINT_STEPS", 3)
    build()
    whole = snapshot(model_folder())
    model_folder().rename("set aside")
    step, steps_run = trainer.Trainer._step, []

    def interrupted_once(self, *arguments):
        steps_run.append(len(self.losses) + 1)
        if len(steps_run) == 5:
            raise KeyboardInterrupt
        step(self, *arguments)

    monkeypatch.setattr(trainer.Trainer, "_step", interrupted_once)
    build(code=130)
    build()
    assert steps_run == [1, 2, 3, 4, 5, 4, 5, 6, 7, 8]
    assert snapshot(model_folder()) == whole


def test_a_collapsed_fit_is_reported_and_never_used(build):
    for _ in range(2):
        error = build(code=1, learning_rate=10, steps=30).err
        assert "The GAN collapsed" in error and "learning_rate" in error
    assert not Path("out/index.json").exists()


def test_images_that_lose_their_sign_never_reach_a_shard(build, read_samples, monkeypatch):
    build()
    Path("out").rename("first")
    forward = Generator.forward

    def spoiled(self, *inputs):
        images = forward(self, *inputs)
        images[1::3] = images[1::3].transpose(2, 3).clone()  # the other class
        images[2::3] = 0.5
        return images

    monkeypatch.setattr(Generator, "forward", spoiled)
    build()
    samples = read_samples("out")
    assert len(samples) == 128
    assert share_read_right(samples) > 0.97
    assert min(np.ptp(sample["jpg"]) for sample in samples) > 5

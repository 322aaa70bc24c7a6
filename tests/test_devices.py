"""As much of --device as a CPU can show: its choice, mixed precision, and where tensors lie."""

import sys

import numpy as np
import pytest
import torch
from sign_fixtures import make_artwork, share_read_right
from street_fixtures import chain, make_streets, soil
from test_augment_helpers import always, augment, photo

from synthgen import devices
from synthgen.augment.catalogue import OPERATIONS
from synthgen.augment.fused import FUSED
from synthgen.augment.in_kornia import KorniaOperation
from synthgen.generators.dcgan.options import _PRESETS
from synthgen.generators.gan import trainer
from synthgen.recipe.load import load_recipe
from synthgen.sample import Sample

SIGNS = """
    name: signs
    vars: {stream: gan}
    generators:
      rendered: {type: render_signs, artwork: artwork, size: 32}
      gan: {type: dcgan, train_on: [rendered], size: 32, objective: wgan_gp}
    augmentations:
      camera: [{RandomGaussianNoise: {std: 0.01}}]
    splits:
      train: [{from: "${stream}", count: 64, augment: camera}]
"""
IN_KORNIA = "augmentations.camera=[{RandomPlasmaShadow: {}}]"


@pytest.fixture
def signs(write, monkeypatch):
    make_artwork()
    monkeypatch.setitem(_PRESETS, "standard", (2, 4, 2))  # bfloat16 is slow on most CPUs
    return write("r.yaml", SIGNS)


@pytest.mark.parametrize(
    ("driver", "settings", "fault", "asked", "chosen"),
    [
        (None, [], None, False, "cpu"),
        ("nvidia-smi", ["stream=rendered"], None, False, "cpu"),
        ("nvidia-smi", [], None, True, "cuda"),
        ("nvidia-smi", ["stream=rendered", IN_KORNIA], None, True, "cuda"),
        ("nvidia-smi", [], "the driver is too old", True, "cpu"),
    ],
)
def test_auto_asks_torch_only_if_a_gpu_could_help(signs, monkeypatch, driver, settings, fault, asked, chosen):
    questions = []
    monkeypatch.setattr(devices.shutil, "which", lambda _: driver)
    monkeypatch.setattr(devices, "_fault", lambda name: questions.append(name) or fault)
    assert devices.checked_device("auto", load_recipe(signs, settings)) == chosen
    assert bool(questions) == asked


def test_beside_a_gpu_a_build_without_networks_imports_no_torch(signs, shell):
    program = (
        "import atexit, shutil, sys; from synthgen.cli.main import main; shutil.which = lambda name: name;"
        "atexit.register(lambda: print('torch' in sys.modules, 'ray' in sys.modules)); main()"
    )
    printed = shell(sys.executable, "-c", program, "build", signs, "--set=stream=rendered", "--out=out").out
    assert printed.endswith("False False\n")


@pytest.mark.parametrize(("gigabytes", "workers"), [(1, 1), (7, 3), (80, 16)])
def test_no_more_workers_start_than_the_gpu_has_room_for(monkeypatch, gigabytes, workers):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (gigabytes << 30, 80 << 30))
    assert devices.most_workers("cuda:1", 16) == workers and devices.most_workers("cpu", 16) == 16


@pytest.mark.parametrize("place", ["generators.gan.trainer.Trainer._step", "build.task.write_shard"])
def test_a_full_gpu_is_explained(cli, signs, monkeypatch, place):
    def exhaust(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(f"synthgen.{place}", exhaust)
    stream = "gan" if "gan" in place else "rendered"
    assert "GPU's memory is full" in cli("build", signs, f"--set=stream={stream}", code=1).err


def test_a_fit_in_mixed_precision_draws_the_right_signs(cli, signs, read_samples, monkeypatch):
    monkeypatch.setattr(trainer, "has_bfloat16", lambda device: True)
    convolve, types = torch.nn.functional.conv2d, set()
    monkeypatch.setattr(torch.nn.functional, "conv2d", lambda *a: types.add((out := convolve(*a)).dtype) or out)
    cli("build", signs, "--out", "out")
    assert types == {torch.bfloat16, torch.float32}  # the fit's, and those of the averaged network that samples
    assert share_read_right(read_samples("out")) > 0.97


@pytest.mark.parametrize("kind", ["dcgan", "pix2pix", "cyclegan"])
def test_a_game_leaves_no_tensor_on_the_cpu(cli, signs, monkeypatch, kind):
    """The meta device computes nothing, but like CUDA it refuses to mix with the CPU."""
    turns = []

    def one_step(self, *_):
        for player, loss in self.game.turns(np.random.default_rng(0)):
            loss.backward(inputs=list(self.networks[player].parameters()))
            turns.append((player, loss.device.type))
        turns.append(("samples", self.game.samples(self.average).device.type))
        raise KeyboardInterrupt

    make_streets(), make_streets("blue", tint=(0.6, 0.8, 1))
    translate, blue = {"type": "translate", "size": 32, "steps": 2}, {"format": "images", "path": "blue/images"}
    if kind == "pix2pix":
        chain(soil(twin=True), translate | {"train_on": "g0"})
    elif kind == "cyclegan":
        chain(translate | {"train_on": "source", "target": "blue"}, sources={"blue": blue})
    monkeypatch.setattr(devices, "_fault", lambda name: None)
    monkeypatch.setattr(trainer.Trainer, "run", one_step)
    cli("build", "r.yaml", "--out", "out", "--device", "meta", code=130)
    assert set(turns) == {("critic", "meta"), ("generator", "meta"), ("samples", "meta")}


def test_pixels_stay_on_the_device_between_kornia_s_operations(monkeypatch):
    pixels, uploads = KorniaOperation._pixels, []
    monkeypatch.setattr(
        KorniaOperation, "_pixels", lambda self, d: uploads.append(d.on_device is None) or pixels(self, d)
    )
    steps = [
        always(name) for name in ("RandomPlasmaShadow", "RandomPlasmaContrast", "RandomInvert", "RandomPlasmaShadow")
    ]
    augment(steps, [Sample(photo())])
    assert uploads == [True, False, True]


@pytest.mark.parametrize("name", sorted(OPERATIONS.keys() - FUSED.keys()))
def test_no_operation_in_kornia_changes_an_image_s_size(name):
    assert augment([always(name)], [Sample(photo(37, 51))])[0].image.shape == (37, 51, 3)

"""Discovering domains, and restyling frames into them."""

import csv
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from synthgen.fields import weights_key
from synthgen.generators.hallucinate.transfer import Frame, tone_curves
from synthgen.sample import Objects, Sample

CONDITIONS = {"dusk": (0.3, 0, 7), "fog": (0.25, 150, 6), "day": (1, 0, 5)}  # gain, haze, frames
RECIPE = """
    name: r
    vars: {preset: fast, steps: null}
    sources:
      streets: {format: masks, path: streets, read: [masks, instances]}
      footage: {format: images, path: footage}
    generators:
      conditions: {type: discover, from: footage, features: weights}
      restyled:
        {type: hallucinate, from: streets, target: conditions, features: weights,
         preset: "${preset}", steps: "${steps}"}
    splits:
      train: [{from: restyled, copies: 2}]
      unlabelled: [{from: conditions}]
    output: {image: png, shard_size: 8}
"""


def street(number, size=(48, 64)):
    """A white sky, a textured road and a dark car."""
    rng = np.random.default_rng(number)
    mask = np.zeros(size, np.uint8)
    mask[: size[0] // 3] = 2
    left = rng.integers(size[1] // 2)
    mask[size[0] // 2 : size[0] * 3 // 4, left : left + size[1] // 4] = 1
    texture = cv2.resize(rng.integers(100, 200, (12, 16, 3), np.uint8), size[::-1])
    return np.select([mask[..., None] == 1, mask[..., None] == 2], [texture // 6, np.uint8(250)], texture), mask


def save(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    import timm
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("weights")
    save_file(timm.create_model("test_resnet").state_dict(), folder / "model.safetensors")
    (folder / "config.json").write_text('{"architecture": "test_resnet"}')
    return folder


@pytest.fixture
def footage(write, weights):
    Path("weights").symlink_to(weights)
    for offset, (name, (gain, haze, frames)) in enumerate(CONDITIONS.items()):
        for number in range(frames):
            image, _ = street(100 * offset + number + 10, (48, 64) if number % 2 else (90, 160))
            save(f"footage/{name}{number}.png", (image * gain + haze).astype(np.uint8))
    for number in range(3):
        image, mask = street(number)
        for folder, pixels in {"images": image, "masks": mask, "instances": (mask == 1).astype(np.uint8)}.items():
            save(f"streets/{folder}/{number}.png", pixels)
    write("streets/classes.txt", "road\ncar\nSky\n")
    write("r.yaml", RECIPE)


def test_discover_chooses_the_conditions_and_not_the_sizes(cli, footage):
    report = json.loads(cli("discover", "footage", "--features", "weights", "--json").out)
    assert [domain["images"] for domain in report["domains"]] == [7, 6, 5]
    assert max(report["silhouettes"], key=report["silhouettes"].get) == "3"
    rows = list(csv.DictReader(Path("domains/domains.csv").read_text().splitlines()))
    assert {(row["file"][:-5], row["domain"]) for row in rows} == {("dusk", "0"), ("fog", "1"), ("day", "2")}
    assert np.mean(Image.open("domains/domain-0.jpg")) < np.mean(Image.open("domains/domain-1.jpg")) - 50

    Path("domains/mine.jpg").touch()
    assert "<- given" in cli("discover", "footage", "--features", "weights", "--domains", 2).out
    assert {path.name for path in Path("domains").iterdir()} == {
        "domains.csv",
        "domain-0.jpg",
        "domain-1.jpg",
        "mine.jpg",
    }


def test_discover_says_what_is_wrong(cli, footage):
    assert "Without a connection, give a folder" in cli("discover", "footage", code=2).err
    assert "there are 18" in cli("discover", "footage", "--features", "weights", "--domains", 30, code=2).err
    assert "lies inside footage" in cli("discover", "footage", "--out", "footage/domains", code=2).err
    assert "does not exist" in cli("discover", "fotage", code=2).err


@pytest.mark.parametrize("setting", ["preset=fast", "steps=3"])
def test_every_frame_comes_out_in_every_domain_with_its_labels(cli, footage, read_samples, setting):
    cli("build", "r.yaml", "--set", setting, "--out", "out")
    samples = read_samples("out", "train")
    made = sorted((sample["json"]["source"][-5], sample["json"]["domain"]) for sample in samples)
    assert made == sorted([(frame, domain) for frame in "012" for domain in range(3)] * 2)
    assert len({sample["png"].tobytes() for sample in samples}) > 12  # copies are drawn afresh
    domains = {sample["json"]["source"]: sample["json"]["domain"] for sample in read_samples("out", "unlabelled")}
    for sample in samples:
        facts, image = sample["json"], sample["png"].mean(axis=2)
        _, mask = street(int(facts["source"][-5]))
        exemplar = np.asarray(Image.open(Path("footage", facts["exemplar"])))
        assert domains[facts["exemplar"]] == facts["domain"]
        assert abs(image.mean() - exemplar.mean()) < 8
        np.testing.assert_array_equal(sample["mask.png"], mask)
        rows, columns = np.nonzero(image[18:] < (image[mask == 0].mean() + image[mask == 1].mean()) / 2)
        assert facts["boxes"] == [[columns.min(), rows.min() + 18, columns.max() + 1, rows.max() + 19]]


def test_workers_do_not_change_the_bytes(cli, footage, snapshot):
    for workers in (1, 2):
        cli("build", "r.yaml", "--set", "steps=2", "--out", f"out{workers}", "--workers", workers)
    assert snapshot("out1") == snapshot("out2")


def test_a_plain_target_is_discovered_and_also_serves_a_test_split(cli, footage, write, read_samples):
    text = RECIPE.replace("target: conditions", "target: footage, domains: 3, only: 0").replace(
        ", read:", ", split: {train: 0.6, test: 0.4}, read:"
    )
    write("r.yaml", text.replace("unlabelled: [{from: conditions}]", "test: [{from: restyled}]"))
    cli("build", "r.yaml", "--out", "out")
    assert {sample["json"]["exemplar"][:4] for sample in read_samples("out")} == {"dusk"}
    assert "and no 5" in cli("build", "r.yaml", "--set", "generators.restyled.only=[5]", "--out", "out", code=2).err


def test_the_shipped_recipe_says_what_to_supply(cli, footage, repository):
    recipe = repository / "recipes" / "hallucinate_streets.yaml"
    message = cli("check", recipe, code=2).err
    assert "--set source=PATH" in message and "--set target=PATH" in message
    assert "--set target=PATH" in cli("check", recipe, "--set", "source=streets", code=2).err
    assert "--set source=PATH" in cli("check", recipe, "--set", "target=footage", code=2).err
    cli("check", recipe, "--set", "source=streets", "--set", "target=footage")


@given(st.integers(0, 2**32))
def test_a_tone_curve_never_reverses_or_erases_a_contrast(seed):
    rng = np.random.default_rng(seed)
    before, after = np.sort(rng.integers(0, rng.integers(1, 256, (2, 1, 1)), (2, 9, 3)), axis=1).astype(np.float32)
    curves = tone_curves(before, after)[0].astype(int)
    assert (np.diff(curves, axis=0) >= 0).all()
    assert ((curves[40:] - curves[:-40] >= 4) | (curves[40:] == 255)).all()


@pytest.mark.parametrize("labels", ["class", "box", "mask"])
def test_a_white_object_against_a_white_sky_is_not_painted_over(labels):
    image, mask = street(0)
    assert Frame.of(Sample(image, mask=mask), None).matte[4:12, 24:40].min() > 0.9
    image[4:12, 24:40], mask[4:12, 24:40] = 235, 3
    box = Objects(np.array([[24, 4, 40, 12]], np.float32), np.array([3]))
    sample = Sample(image, **{"class": {"label": 3}, "box": {"objects": box}, "mask": {"mask": mask}}[labels])
    assert not Frame.of(sample, None).matte[4:12, 24:40].any()


@pytest.mark.parametrize(("name", "text"), [("domains.csv", "file,domain\na.png,dusk\n"), ("domain-1.jpg", "")])
def test_discover_replaces_nothing_of_the_users(cli, footage, write, name, text):
    path = write(f"mine/{name}", text)
    assert "so it stays" in cli("discover", "footage", "--features", "weights", "--out", "mine", code=2).err
    assert path.read_text() == text


def test_other_preprocessing_gives_other_models(write):
    weights = write("weights/model.safetensors", "")
    keys = set()
    for mean in (0, 1):
        write("weights/config.json", f'{{"pretrained_cfg": {{"mean": [{mean}, 0, 0]}}}}')
        keys |= {str(weights_key(path)) for path in (weights, weights.parent)}
    assert len(keys) == 2

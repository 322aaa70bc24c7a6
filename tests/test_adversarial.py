"""type: adversarial, and the robustness table of synthgen evaluate."""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest
from evaluate_fixtures import evaluate, trains_on
from PIL import Image

__all__ = ["evaluate"]  # a fixture

RECIPE = """
    name: r
    sources:
      photos: {format: folders, path: photos, split: {train: 0.6, test: 0.4}}
    generators:
      noisy: {type: adversarial, from: photos, method: noise}
      attacked: {type: adversarial, from: photos, train_on: photos, fit_steps: 25, steps: 4}
    splits:
      train: [{from: photos}, {from: noisy}, {from: attacked}]
      test: [{from: photos}, {from: noisy}, {from: attacked}]
    arms: {clean: [photos], noisy: [noisy], adversarial: [attacked]}
    output: {image: png, shard_size: 50}
"""
ALONE = """
    name: r
    sources:
      photos: {format: folders, path: photos}
    generators:
      attacked: {type: adversarial, from: photos, %s}
    splits:
      train: [{from: attacked}]
    output: {image: png}
"""
SIZES = [(32, 32), (64, 64), (45, 70), (24, 27)]  # the model's own, larger, and smaller


def tinted(root="photos", each=15):
    """Textures whose class is a tint, which a change of 8 levels can reverse."""
    for channel, label in enumerate(("red", "green")):
        Path(root, label).mkdir(parents=True, exist_ok=True)
        for number in range(each):
            path = Path(root, label, f"{number}.png")
            texture = np.random.default_rng(zlib.crc32(bytes(path))).integers(80, 140, size=(8, 8), dtype=np.uint8)
            grey = Image.fromarray(texture).resize(SIZES[number % len(SIZES)], Image.Resampling.BILINEAR)
            image = np.array(grey.convert("RGB"))
            image[..., channel] += 12
            image[0, :2] = [[0], [255]]
            Image.fromarray(image).save(path)


def of(samples, stream):
    return [sample for sample in samples if sample["json"]["stream"] == stream]


def change(sample):
    return sample["png"].astype(int) - np.asarray(Image.open(Path("photos", sample["json"]["source"])))


def accuracy(samples, key):
    return np.mean([sample["json"][key] == sample["json"]["class"] for sample in samples])


@pytest.fixture
def built(cli, write):
    tinted()
    write("r.yaml", RECIPE)
    cli("build", "r.yaml", "--out", "out")


@pytest.fixture
def weights(here):
    """Writes a user's classifier at 48 px, with random weights."""
    import timm
    import torch
    from safetensors.torch import save_file

    def save(labels=("blue", "green", "red"), seed=0):
        torch.manual_seed(seed)
        save_file(timm.create_model("test_resnet", num_classes=3).state_dict(), "mine.safetensors")
        preprocessing = {"input_size": [3, 48, 48], "mean": [0.4] * 3, "std": [0.2] * 3}
        config = {"architecture": "test_resnet", "label_names": labels, "pretrained_cfg": preprocessing}
        Path("mine.json").write_text(json.dumps(config))

    return save


def test_stored_attacks_stay_within_epsilon_keep_their_labels_and_still_mislead(built, read_samples, read_index):
    from synthgen.generators.adversarial.victim import load_victim

    samples, classes = read_samples("out", "test"), read_index("out")["classes"]
    attacked, noisy = of(samples, "attacked"), of(samples, "noisy")
    for sample in attacked + noisy:
        assert np.abs(change(sample)).max() == sample["json"]["epsilon"] == 8
        assert classes[sample["cls"]] == Path(sample["json"]["source"]).parent.name
    assert {int(size) for sample in noisy for size in np.abs(change(sample)[1:]).flat} == {8}
    assert abs(np.mean([change(sample).mean() for sample in noisy])) < 0.2

    (description,) = Path().resolve().parent.glob("cache/**/model.json")  # one fit serves both splits
    answers = load_victim(description.parent).answers([sample["png"] for sample in attacked])
    assert answers == [sample["json"]["answer_after"] for sample in attacked]
    assert accuracy(attacked, "answer_before") > 0.9
    assert accuracy(attacked, "answer_after") < 0.1


def test_the_attacked_model_never_learns_from_test_photos(cli, write, make_folders):
    make_folders("photos")
    make_folders("held")
    recipe = ALONE.replace("    generators", "      held: {format: folders, path: held}\n    generators")
    recipe = recipe.replace("from: photos", "from: held").replace("train: [", "train: [{from: photos}]\n      test: [")
    write("r.yaml", recipe % "train_on: held")
    assert "would leak" in cli("check", "r.yaml", code=2).err
    write("r.yaml", recipe % "train_on: photos, fit_steps: 1, method: fgsm")
    assert "(fitted)" in cli("build", "r.yaml", "--out", "out").out
    make_folders("held", each=4)
    assert "(cached)" in cli("build", "r.yaml", "--out", "out").out


def test_a_sample_depends_on_neither_its_batch_nor_the_workers(built, cli, snapshot, read_samples):
    def images(folder):
        return {sample["json"]["source"]: sample["png"].tobytes() for sample in of(read_samples(folder), "attacked")}

    cli("build", "r.yaml", "--out", "two", "--workers", "2")
    assert snapshot("two") == snapshot("out")
    cli("build", "r.yaml", "--out", "small", "--set", "output.shard_size=7")
    assert images("small") == images("out")


def test_a_large_image_is_attacked_alike_beside_any_others(weights):
    from synthgen.generators.adversarial.options import Adversarial
    from synthgen.generators.adversarial.victim import load_victim
    from synthgen.pretrained import load_pretrained

    weights()
    victim, options = load_victim(load_pretrained("mine.safetensors")), Adversarial.model_construct(steps=2)
    images = [np.random.default_rng(0).integers(256, size=(side, side, 3), dtype=np.uint8) for side in (40, 600, 50)]

    def attacked(own):
        return victim.attacked(own, ["red"] * len(own), options, [np.random.default_rng(0) for _ in own])

    assert all(np.array_equal(*attacked([one]), other) for one, other in zip(images, attacked(images), strict=True))


def test_fgsm_follows_the_gradient_of_a_users_model_through_its_resizing(cli, write, weights, read_samples):
    import timm
    import torch
    from safetensors.torch import load_file

    tinted(each=4)
    weights()
    write("r.yaml", ALONE % "model: mine.safetensors, method: fgsm, epsilon: 3/255, twin: true")
    cli("build", "r.yaml", "--out", "out")
    model = timm.create_model("test_resnet", num_classes=3).eval()
    model.load_state_dict(load_file("mine.safetensors"))

    def loss(pixels, name):
        square = torch.tensor(np.asarray(Image.fromarray(pixels).resize((48, 48)))).permute(2, 0, 1)[None] / 255
        return -model((square - 0.4) / 0.2).log_softmax(1)[0, ["blue", "green", "red"].index(name)].item()

    samples = read_samples("out")
    for sample in samples:
        assert np.array_equal(sample["png"] - change(sample), sample["clean.png"])
        assert set(np.abs(change(sample)[1:]).flat) <= {0, 3}
        assert loss(sample["png"], sample["json"]["class"]) > loss(sample["clean.png"], sample["json"]["class"])
    weights(seed=1)
    cli("build", "r.yaml", "--out", "out")
    assert not np.array_equal(read_samples("out")[0]["png"], samples[0]["png"])


@pytest.mark.parametrize(
    ("labels", "message"),
    [((), "names no classes"), (("blue", "green", "Red"), "lacks: red. Rename them with a class_map")],
)
def test_a_model_must_know_every_class(cli, write, weights, labels, message):
    tinted(each=1)
    weights(labels)
    write("r.yaml", ALONE % "model: mine.safetensors")
    assert message in cli("build", "r.yaml", "--out", "out", code=2).err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("image: png", "image: jpg", "JPEG would ruin the samples of 'attacked'"),
        ("[{from: attacked}]", "[{from: attacked, augment: a}]\n    augmentations: {a: [{RandomInvert: {}}]}", "last"),
        ("    splits", "      later: {type: soil, from: attacked}\n    splits", "'attacked', which must come last"),
        ("train_on: photos", "epsilon: 4", "Add 'train_on: photos'"),
        ("train_on: photos", "train_on: photos, epsilon: 0.031", "write 8, not 0.031"),
        ("train_on: photos", "train_on: photos, epsilon: 99", "32"),
        ("format: folders", "format: images", "have no class"),
    ],
)
def test_check_refuses_what_would_not_work(cli, write, make_folders, old, new, message):
    make_folders()
    write("r.yaml", (ALONE % "train_on: photos").replace(old, new))
    error = cli("check", "r.yaml", code=2).err
    assert message in error
    assert "r.yaml:" in error


def test_noise_leaves_masks_alone(cli, write, make_masks, read_samples):
    make_masks("photos")
    write("r.yaml", (ALONE % "method: noise").replace("format: folders", "format: masks"))
    cli("build", "r.yaml", "--out", "out")
    for sample in read_samples("out"):
        name = Path(sample["json"]["source"]).name
        assert np.array_equal(sample["mask.png"], np.asarray(Image.open(f"photos/masks/{name}")))
        assert np.abs(sample["png"].astype(int) - np.asarray(Image.open(f"photos/images/{name}"))).max() == 8


def test_the_table_has_each_arm_against_stored_and_fresh_attacks(built, evaluate):
    report = evaluate("--out", "out", test=None, steps=25)
    table = {name: {a: s["accuracy"] for a, s in own["arms"].items()} for name, own in report["conditions"].items()}
    assert list(table) == ["attacked", "noisy", "photos", "fresh_fgsm_8", "fresh_pgd_8"]
    assert list(trains_on(report).values()) == ["photos", "noisy", "attacked", "photos, fresh attacks of 8/255"]
    assert {own["test_images"] for own in report["conditions"].values()} == {report["setup"]["test_images"] / 3}
    assert min(table["photos"]["clean"], table["noisy"]["clean"]) > 0.9 > table["attacked"]["clean"]
    assert max(table["fresh_pgd_8"].values()) < 0.1  # no model can withstand a change that reverses the tint
    stored = json.loads(Path(report["results"], "metrics.json").read_text())
    assert stored["conditions"]["fresh_pgd_8"]["accuracy"] == pytest.approx(table["fresh_pgd_8"], abs=1e-4)


def test_epsilon_attacks_the_models_of_any_recipe(evaluate, write, weights):
    tinted()
    tinted("test", each=6)
    write("r.yaml", "{name: r, sources: {p: {format: folders, path: photos}}, splits: {train: [{from: p}]}}")
    text = evaluate("--epsilon", 1, "--epsilon", 16, "--arm", "real", steps=25, as_json=False)
    rows = {line.split()[0]: line.split()[-1] for line in text.split("Tested on  ")[1].split("\n\n")[0].splitlines()}
    assert (rows["test"], rows["fresh_noise_1"], rows["fresh_pgd_16"]) == ("100.0%", "100.0%", "0.0%")
    assert rows["fresh_pgd_1"] != "0.0%"
    for labels in (("blue", "green", "red"), ()):
        weights(labels)
        conditions = evaluate("--epsilon", 16, "--model", "mine.safetensors", "--size", 16)["conditions"]
        assert (
            conditions["fresh_pgd_16"]["arms"]["before"]["accuracy"] <= conditions["test"]["arms"]["before"]["accuracy"]
        )
    assert (
        conditions["fresh_pgd_16"]["arms"]["before"]["accuracy"]
        < 0.1
        < conditions["test"]["arms"]["before"]["accuracy"]
    )


def test_fgsm_is_not_credited_with_what_pgd_did_at_a_smaller_epsilon(tmp_path):
    import torch

    from synthgen.evaluate.robustness import Threat, Trial, UnderAttack
    from synthgen.learning.classification import Reference
    from synthgen.learning.pool import Pool
    from synthgen.sample import Sample

    class Bowl(torch.nn.Module):
        """Flat at the image, so that only a random start leads anywhere."""

        def forward(self, images):
            moved = (images - 128 / 255).square().sum((1, 2, 3))
            return torch.stack([torch.full_like(moved, 1e-4), moved], 1)

    test = Pool.fill(tmp_path / "pool", [("test", Sample(np.full((4, 4, 3), 128, np.uint8), 0))], lambda _: None)
    trial = Trial([Threat(method, epsilon) for epsilon in (1, 2) for method in ("fgsm", "pgd")], {"": np.ones(1, bool)})
    assert UnderAttack(Reference(("a", "b"), 4), trial).answers(Bowl(), test, "cpu").tolist() == [[0, 0, 1, 0, 1]]


@pytest.mark.parametrize("shape", [(70, 45), (24, 27), (20, 200), (32, 90)])
def test_the_gradient_passes_through_the_resizing_that_the_model_gets(shape):
    import torch

    from synthgen.generators.adversarial.victim import Victim
    from synthgen.images import resized

    image = np.random.default_rng(0).random((*shape, 3), np.float32)
    square = Victim(None, (), 32, "cpu")._square(torch.from_numpy(image).permute(2, 0, 1))
    assert square.permute(1, 2, 0).numpy() == pytest.approx(resized(image, 32), abs=1e-4)


def test_the_shipped_recipe_needs_no_outside_data(cli, repository, read_index):
    counts = [f"--set=splits.{split}.{entry}.count=2" for split in ("train", "test") for entry in range(3)]
    settings = [*counts, "--set=generators.attacked.fit_steps=1", "--set=classes=[stop, give_way]"]
    cli("build", repository / "recipes" / "adversarial_signs.yaml", *settings, "--out", "out")
    streams = {name: split["streams"] for name, split in read_index("out")["splits"].items()}
    assert streams == {split: {"rendered": 2, "noisy": 2, "attacked": 2} for split in ("train", "test")}

"""synthgen evaluate with a user's own network."""

import json
from pathlib import Path

import numpy as np
import pytest
from evaluate_fixtures import PHOTOS, SIGNS, corners, evaluate, photos, sign_photos, trains_on
from PIL import Image

__all__ = ["evaluate", "photos", "sign_photos"]  # fixtures


@pytest.fixture
def classifier(here):
    """Writes a user's classifier that gives its last class for any image."""
    import timm
    import torch
    from safetensors.torch import save_file

    def save(labels, outputs=None, **config):
        torch.manual_seed(2)
        model = timm.create_model("test_resnet", num_classes=outputs or len(labels))
        model.fc.weight.data.zero_()
        model.fc.bias.data.zero_()[-1] = 0.1
        save_file(model.state_dict(), "mine.safetensors")
        config = {"architecture": "test_resnet", "label_names": labels, **config}
        Path("mine.json").write_text(json.dumps({**config, "pretrained_cfg": {"input_size": [3, 32, 32]}}))
        return "mine.safetensors"

    return save


def colours(root, classes):
    """Classes that a network with global pooling can tell apart."""
    for label in classes:
        corners(root, [label], each=10)
        for path in Path(root, label).iterdir():
            mix = {"nw": (1, 0.3, 0.3), "se": (0.3, 1, 0.3), "ne": (0.3, 0.3, 1)}[label]
            Image.fromarray((np.asarray(Image.open(path)) * mix).astype(np.uint8)).save(path)


def test_fine_tuning_keeps_the_models_classes_and_reports_what_it_forgot(evaluate, write, classifier):
    import timm

    colours("photos", ["nw", "se"])
    colours("test", ["nw", "se", "ne"])
    write("r.yaml", PHOTOS)
    report = evaluate("--model", classifier(["se", "ne"]), "--save-model", "tuned", steps=40, seeds=2)
    scopes = {c["scope"]: (c["accuracy_against"], c["accuracy"], c["verdict"]) for c in report["comparisons"]}
    assert scopes.pop("")[:2] == pytest.approx((1 / 3, 2 / 3))
    assert scopes == {
        "classes that it knew and the dataset has": (0, 1, "helps"),
        "classes that it knew and the dataset lacks": (1, 0, "hurts"),
        "classes that are new to it": (0, 1, "helps"),
    }
    assert timm.create_model("local-dir:tuned", pretrained=True).pretrained_cfg["label_names"] == ["se", "ne", "nw"]
    again = evaluate("--model", "tuned")
    assert again["arms"]["before"]["accuracy"] == report["arms"]["after"]["by_seed"][0]
    assert Path(again["saved_model"], "model.safetensors").is_file()
    assert "saving would replace" in evaluate("--model", "tuned", "--save-model", "tuned", code=2)


def test_a_model_of_other_classes_is_scored_through_a_linear_head(evaluate, write, classifier):
    colours("photos", ["nw", "se"])
    colours("test", ["nw", "se"])
    write("r.yaml", PHOTOS)
    report = evaluate("--model", classifier(["cat", "dog", "owl"]))
    assert trains_on(report)["before"] == "photos (linear head only)"
    assert report["arms"]["before"]["accuracy"] == 1
    assert "Its classes (cat, dog, owl) are not the dataset's" in report["notes"][0]
    assert json.loads(Path(report["saved_model"], "config.json").read_text())["label_names"] == ["nw", "se"]


def test_features_may_come_from_a_timm_model(evaluate, write, sign_photos, classifier):
    write("r.yaml", SIGNS)
    own, default = (evaluate(*options)["quality"] for options in (["--features", classifier([], outputs=5)], []))
    assert (own["features"], own["is_inception"]) == ("test_resnet", False)
    assert own["streams"]["near"]["frechet"] != default["streams"]["near"]["frechet"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"outputs": 3}, "label_names lists 2, but the head has 3 outputs"),
        ({"architecture": "test_convnext"}, "mine.safetensors: label_names lists 2, but the head is not under"),
        ({"architecture": "resnet10t"}, "mine.safetensors: "),
        ({"architecture": "resnett18"}, "Did you mean 'resnet18'?"),
        ({"architecture": None}, "It should look like this"),
        ({"model_args": {"checkpoint_path": "mine.pth"}}, "not load weights with 'checkpoint_path'"),
    ],
)
def test_a_model_that_does_not_match_its_json_is_refused(evaluate, photos, classifier, config, message):
    assert message in evaluate("--model", classifier(["nw", "se"], **config), code=2)


def test_weights_that_are_corrupt_or_undescribed_are_refused(evaluate, photos, classifier):
    Path(weights := classifier(["nw", "se"])).write_bytes(b"not weights")
    assert "not a safetensors file" in evaluate("--model", weights, code=2)
    Path("mine.json").unlink()
    assert "Write mine.json with the timm architecture" in evaluate("--model", weights, code=2)

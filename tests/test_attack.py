"""synthgen.attack, on linear models whose worst case is known."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

import synthgen


class Fusion(nn.Module):
    def forward(self, image, points, scale=1):
        self.seen = image
        return scale * (image.flatten(1).sum(1) - torch.stack([cloud.sum() for cloud in points]))


def total(output, target):
    return output.sum()


@pytest.fixture
def frames():
    return torch.tensor([0, 100, 250, 255], dtype=torch.uint8).repeat(2, 3, 1, 1), [torch.ones(5, 4), torch.ones(9, 4)]


@pytest.mark.parametrize("method", ["fgsm", "pgd"])
def test_any_one_input_of_several_reaches_its_worst_case(frames, method):
    model, (image, points) = Fusion(), frames
    found = synthgen.attack(model, frames, None, on=0, epsilon=8, loss=total, method=method)
    assert found.dtype == torch.uint8
    assert (found == torch.tensor([8, 108, 255, 255])).all()

    named, metres = {"points": points, "scale": 2, "image": image}, torch.tensor([0.25, 0.25, 0.25, 0])
    with torch.no_grad():
        clouds = synthgen.attack(model, named, None, on="points", epsilon=metres, loss=total, method=method)
    assert [cloud.tolist() for cloud in clouds] == [[[0.75, 0.75, 0.75, 1]] * count for count in (5, 9)]
    assert model.seen.equal(image / 255)
    assert all((cloud == 1).all() and not cloud.requires_grad for cloud in points)


@settings(max_examples=30)
@given(st.integers(0, 999), st.floats(1, 20), st.sampled_from([torch.uint8, torch.float32, torch.float16]))
def test_rounding_never_leaves_epsilon(seed, epsilon, dtype):
    values = torch.from_numpy(np.random.default_rng(seed).uniform(0, 256, 64)).to(dtype)
    found = synthgen.attack(nn.Identity(), values, None, epsilon=epsilon, loss=lambda x, _: x[::2] - x[1::2], steps=3)
    assert found.dtype == dtype
    assert epsilon - 1 <= (found.double() - values.double()).abs().max() <= epsilon


def test_a_very_sure_classifier_is_not_taken_for_a_robust_one():
    model = nn.Linear(1, 2, bias=False)
    model.weight.data = torch.tensor([[1e4], [-1e4]])
    found = synthgen.attack(model, torch.tensor([[0.1]]), torch.tensor([0]), epsilon=0.2, method="fgsm")
    assert model(found).argmax().item() == 1


def test_one_logit_is_refused_rather_than_left_unattacked():
    with pytest.raises(ValueError, match="two or more classes"):
        synthgen.attack(nn.Linear(3, 1), torch.ones(2, 3), torch.tensor([0, 0]), epsilon=1)


def test_a_mask_is_a_target_whose_ignored_pixels_do_not_count():
    logits, mask = torch.zeros(1, 2, 1, 3), torch.tensor([[[0, 1, 255]]], dtype=torch.uint8)
    found = synthgen.attack(nn.Identity(), logits, mask, epsilon=1, method="fgsm")
    assert found[0, :, 0].tolist() == [[-1, 1, 0], [1, -1, 0]]


def test_the_model_is_left_as_it_was_and_the_seed_decides_the_start():
    model = nn.Sequential(nn.BatchNorm1d(6), nn.Dropout().eval(), nn.Linear(6, 2))
    inputs, labels = torch.arange(24.0).view(4, 6), torch.tensor([0, 1, 0, 1])
    nn.init.zeros_(model[2].weight)
    first, again, other = (synthgen.attack(model, inputs, labels, epsilon=1, seed=seed) for seed in (0, 0, 1))
    assert first.equal(again)
    assert not first.equal(other)
    assert [layer.training for layer in model] == [True, False, True]
    assert model[0].num_batches_tracked == 0
    assert all(parameter.grad is None for parameter in model.parameters())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"on": None}, r"one of \[0, 1\]"),
        ({"epsilon": 8 / 255}, "write 8, not 8 / 255"),
        ({"epsilon": -1}, "not negative"),
        ({"method": "cw"}, "'fgsm' or 'pgd'"),
        ({"loss": lambda output, _: output.detach()}, "No gradient reaches"),
    ],
)
def test_mistakes_are_named(frames, arguments, message):
    with pytest.raises(ValueError, match=message):
        synthgen.attack(Fusion(), frames, None, **{"on": 0, "epsilon": 8, "loss": total, **arguments})

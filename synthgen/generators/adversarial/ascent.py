"""FGSM (Goodfellow et al.) and PGD (Madry et al.): climbing a loss within a box around the input."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from synthgen.generators.adversarial.options import FGSM
from synthgen.sample import IGNORE

_SHARPNESS = 4  # PGD favours the strongest rival class: a pull towards all of them leaves it short of each


def as_model_input(tensor: Tensor) -> Tensor:
    return tensor / 255 if tensor.dtype == torch.uint8 else tensor


def misleading(logits: Tensor, target: Tensor, method: str) -> Tensor:
    """Cross-entropy, for classes or masks.

    For classes it is the log-odds of being wrong. Their gradient has the same sign, and does not underflow to zero when
    a model is very sure, which would pass for robustness.
    """
    if target.ndim > 1:
        return nn.functional.cross_entropy(logits, target.long(), ignore_index=IGNORE, reduction="sum")
    if logits.ndim != 2 or logits.shape[1] < 2:
        raise ValueError(f"The default loss needs logits for two or more classes, not {logits.shape}. Give a loss.")
    true, logits = target.long()[:, None], logits * (1 if method == FGSM else _SHARPNESS)
    return (logits.scatter(1, true, -math.inf).logsumexp(1) - logits.gather(1, true)[:, 0]).sum()


@torch.enable_grad()
def ascend(
    originals: Sequence[Tensor],
    loss_of: Callable[[list[Tensor]], Tensor],
    method: str,
    epsilon: float | Tensor,
    steps: int,
    rngs: Sequence[np.random.Generator],
) -> list[Tensor]:
    """Each original, moved by at most `epsilon` in its own units, and in its own type: bytes stay whole levels."""
    radius = torch.as_tensor(epsilon, dtype=torch.float64, device=originals[0].device)
    boxes = [_box(original.detach(), radius) for original in originals]
    points = [original.detach().to(low.dtype) for original, (low, _) in zip(originals, boxes, strict=True)]
    # PGD's strides shrink, from one that crosses the box: even ones take twice the steps and still do less harm.
    strides = [radius] if method == FGSM else [2 * radius * (1 - step / steps) for step in range(steps)]
    if method != FGSM:
        shares = [torch.from_numpy(rng.random(p.shape, np.float32)).to(p) for p, rng in zip(points, rngs, strict=True)]
        points = [low.lerp(high, share) for (low, high), share in zip(boxes, shares, strict=True)]
    is_bytes = originals[0].dtype == torch.uint8
    for stride in (stride.to(points[0].dtype) for stride in strides):
        inputs = [(point / 255 if is_bytes else point.detach()).requires_grad_() for point in points]
        loss = loss_of(inputs).sum()
        gradients = torch.autograd.grad(loss, inputs, allow_unused=True) if loss.requires_grad else [None]
        if all(gradient is None for gradient in gradients):
            raise ValueError("No gradient reaches the input. Look for inference_mode, no_grad, detach or argmax.")
        points = [
            point if gradient is None else point.addcmul(gradient.nan_to_num().sign_(), stride).clamp_(*box)
            for point, gradient, box in zip(points, gradients, boxes, strict=True)
        ]
    return [point.round().byte() for point in points] if is_bytes else points


def _box(original: Tensor, radius: Tensor) -> tuple[Tensor, Tensor]:
    """Its lowest and highest corners, which the original's type can hold, so that rounding never leaves it."""
    if original.dtype == torch.uint8:
        levels, whole = original.float(), radius.floor().float()
        return (levels - whole).clamp_(min=0), (levels + whole).clamp_(max=255)
    exact = original.double()
    corners = ((exact + sign * radius).to(original.dtype) for sign in (-1, 1))
    low, high = (end.where((end - exact).abs() <= radius, end.nextafter(original)) for end in corners)
    return low, high


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """So that an attack neither meets dropout nor moves batch statistics."""
    modes = {module: module.training for module in model.modules()}
    model.eval()
    try:
        yield
    finally:
        for module, mode in modes.items():
            module.training = mode

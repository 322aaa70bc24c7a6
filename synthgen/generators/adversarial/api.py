"""synthgen.attack: adversarial examples for any torch module."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

import torch
from torch import Tensor, nn

from synthgen.generators.adversarial.ascent import as_model_input, ascend, evaluating, misleading
from synthgen.generators.adversarial.options import FGSM, PGD, PGD_STEPS
from synthgen.seeds import rng_for


def attack(
    model: nn.Module,
    inputs: Tensor | list[Tensor] | tuple[Any, ...] | Mapping[str, Any],
    target: Any,
    *,
    epsilon: float | Tensor,
    on: int | str | None = None,
    loss: Callable[[Any, Any], Tensor] | None = None,
    method: Literal["pgd", "fgsm"] = "pgd",
    steps: int = PGD_STEPS,
    seed: int = 0,
) -> Any:
    """One of a model's inputs, moved by at most `epsilon` so as to raise `loss(model(inputs), target)`.

    `inputs` is the model's one argument, a tuple of its arguments, or a dict of them by name. `on` is the position or
    name of the one to attack: a tensor, or a list of tensors of any sizes. The result has its shape and type.

    The default loss is for class logits, with ids or masks as the target.

    The model gets each uint8 tensor as floats from 0 to 1. `epsilon` is in the attacked input's own units, which for
    uint8 are levels of 255. As a tensor it broadcasts, and zeros leave those elements alone.
    """
    by_name = isinstance(inputs, Mapping)
    given: dict[Any, Any] = (
        dict(inputs) if isinstance(inputs, Mapping) else dict(enumerate(inputs if type(inputs) is tuple else [inputs]))
    )
    on = next(iter(given)) if on is None and len(given) == 1 else on
    if on not in given:
        raise ValueError(f"on should name the input to attack, one of {list(given)}, not {on!r}.")
    if method not in (FGSM, PGD) or steps < 1:
        raise ValueError(f"method should be 'fgsm' or 'pgd', with at least one step, not {method!r} with {steps}.")
    is_list = isinstance(given[on], list)
    originals = given[on] if is_list else [given[on]]
    _check(originals, torch.as_tensor(epsilon))
    loss = partial(misleading, method=method) if loss is None else loss
    fixed = {key: _as_model_argument(value) for key, value in given.items() if key != on}

    def loss_of(moved: list[Tensor]) -> Tensor:
        arguments: dict[Any, Any] = given | fixed | {on: moved if is_list else moved[0]}
        return loss(model(**arguments) if by_name else model(*arguments.values()), target)

    with evaluating(model):
        found = ascend(originals, loss_of, method, epsilon, steps, [rng_for(seed, "attack")] * len(originals))
    return found if is_list else found[0]


def _as_model_argument(value: object) -> object:
    if isinstance(value, list):
        return [_as_model_argument(item) for item in value]
    return as_model_input(value) if isinstance(value, Tensor) else value


def _check(originals: list[Any], epsilon: Tensor) -> None:
    types = {part.dtype if isinstance(part, Tensor) else type(part) for part in originals}
    kind = next(iter(types), None)
    if len(types) != 1 or not (isinstance(kind, torch.dtype) and (kind.is_floating_point or kind == torch.uint8)):
        found = " and ".join(sorted(map(str, types))) or "an empty list"
        raise TypeError(f"The attacked input should be a uint8 or float tensor, or a list of one kind, not {found}.")
    if not (epsilon.isfinite().all() and epsilon.min() >= 0):
        raise ValueError(f"epsilon should be finite and not negative, not {epsilon.tolist()}.")
    if kind == torch.uint8 and 0 < epsilon.max() < 1:
        raise ValueError("For uint8, epsilon counts levels of 255: write 8, not 8 / 255.")
    for part in originals:
        epsilon.expand_as(part)  # raises, naming both shapes, where it would make the result larger

"""type: adversarial."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from synthgen.component import Context
from synthgen.fields import Name, Weights, weights_paths
from synthgen.generators.derived import Derived
from synthgen.sample import Stream

NOISE, FGSM, PGD = "noise", "fgsm", "pgd"
PGD_STEPS = 20
MAX_EPSILON = 32  # much more can repaint a dim sign as another, and its label would be wrong


def _levels(value: object) -> object:
    """Papers write 8/255, and libraries 0.031."""
    if isinstance(value, str) and (levels := value.replace(" ", "").removesuffix("/255")).isdecimal():
        return int(levels)
    if isinstance(value, float) and 0 < value < 1:
        raise ValueError(f"counts levels of 255, so write {max(1, round(value * 255))}, not {value}.")
    return value


class Adversarial(Derived):
    """Changes each pixel by at most epsilon: so as to mislead a classifier, or at random. Labels stay as they are."""

    input_keys: ClassVar[tuple[str, ...]] = ("from", "train_on")
    fitting_keys: ClassVar[tuple[str, ...]] = ("train_on",)
    needed_keys: ClassVar[tuple[str, ...]] = fitting_keys
    needs_png: ClassVar[bool] = True
    ends_chain: ClassVar[bool] = True
    uses_torch: ClassVar[bool] = True

    method: Literal["pgd", "fgsm", "noise"] = "pgd"
    """fgsm takes one step along the gradient's sign, and pgd several. noise draws each sign at random, and needs
    no model and no class."""
    epsilon: Annotated[int, Field(strict=True, ge=1, le=MAX_EPSILON), BeforeValidator(_levels)] = 8
    """The largest change of a pixel, in levels of 255. 8/255 means 8."""
    steps: Annotated[int, Field(strict=True, ge=1, le=1000)] = PGD_STEPS
    """How many steps pgd takes."""
    train_on: Name | None = None
    """Attack the reference classifier, fitted on the train side of this stream."""
    fit_steps: Annotated[int, Field(strict=True, ge=1, le=1_000_000)] = 1000
    """Training steps of the reference classifier."""
    model: Weights | None = None
    """Attack your classifier instead: safetensors weights, their folder, or hf-hub:OWNER/NAME. Its label_names must
    cover the stream's classes, in any order."""
    twin: Annotated[bool, Field(strict=True)] = False
    """Also store each sample's image as it was, as clean.png."""

    @model_validator(mode="after")
    def _has_a_victim(self) -> Self:
        if self.method != NOISE and not (self.train_on or self.model):
            raise ValueError(
                f"needs a classifier to attack. Add 'train_on: {self.source}' to fit the reference one, "
                "or 'model: WEIGHTS' for your own."
            )
        return self

    @property
    def adds(self) -> frozenset[str]:
        return frozenset({"clean"} if self.twin else ())

    def refusal(self) -> str | None:
        if self.method == NOISE:
            return None
        if "label" not in self.given:
            return (
                f"{self.method} attacks a classifier, and the samples of '{self.source}' have no class. Crop its "
                "boxes first, or attack another kind of model from Python, with synthgen.attack."
            )
        if not self.model and "label" not in self.received.get(self.train_on or "", {"label"}):
            return f"the samples of '{self.train_on}' have no class to fit a classifier on. Name another in train_on."
        return None

    def paths(self) -> list[Path]:
        return weights_paths(self.model)

    def open(self, context: Context) -> Stream:
        from synthgen.generators.adversarial.stream import Attacked, Noisy

        return (Noisy if self.method == NOISE else Attacked)(self, context)

"""Which arms to train, and which pairs of them to compare."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from synthgen.errors import InputError, nearest
from synthgen.generators.crop import Crop
from synthgen.generators.derived import Derived
from synthgen.learning.tasks import SEGMENTATION, Task
from synthgen.recipe.model import TEST, TRAIN, Arms, Ingredient, Recipe, upstream
from synthgen.sources.base import SourceOptions

DISCRIMINATORS, SELF_TRAINING = "discriminators", "self_training"
ADAPTING = {
    DISCRIMINATORS: (DISCRIMINATORS,),
    SELF_TRAINING: (SELF_TRAINING,),
    "adapted": (DISCRIMINATORS, SELF_TRAINING),
}


class Arm(NamedTuple):
    ingredients: tuple[Ingredient, ...]
    adapts_by: tuple[str, ...] = ()  # how it learns from unlabelled frames
    attacked_by: int = 0  # the epsilon of attacks on each batch that it learns from

    @property
    def parts(self) -> list[str]:
        attacks = [f"fresh attacks of {self.attacked_by}/255"] if self.attacked_by else []
        return [*map(str, self.ingredients), *self.adapts_by, *attacks]

    @property
    def teacher(self) -> "Arm | None":
        others = tuple(method for method in self.adapts_by if method != SELF_TRAINING)
        return None if others == self.adapts_by else self._replace(adapts_by=others)

    def __str__(self) -> str:
        return ", ".join(self.parts)


def is_real(recipe: Recipe, stream: str) -> bool:
    return isinstance(recipe.streams[stream], SourceOptions | Crop)


def photographed(recipe: Recipe, stream: str) -> str | None:
    """The source whose photos this stream shows, perhaps cropped or changed."""
    options = recipe.streams[stream]
    if isinstance(options, Derived | Crop):
        return photographed(recipe, options.inputs()[0])
    return stream if isinstance(options, SourceOptions) else None


def real_photos(recipe: Recipe, task: Task) -> tuple[Ingredient, ...]:
    """The labelled sources and crops that reach the train split, as they are or through a generator."""
    streams = upstream(recipe.streams, (entry.stream for entry in recipe.splits[TRAIN]))
    return tuple(Ingredient(n) for n in streams if is_real(recipe, n) and task.label in recipe.streams[n].labels)


def whole_split(recipe: Recipe) -> tuple[Ingredient, ...]:
    return tuple(dict.fromkeys(Ingredient(entry.stream, entry.augment or "") for entry in recipe.splits[TRAIN]))


def unlabelled_split(recipe: Recipe, task: Task) -> str | None:
    """The split that a segmenter may adapt to."""
    bare = (split for split in recipe.splits if not recipe.labels_of(split) and not is_test(split))
    return next(bare, None) if task is SEGMENTATION else None


def is_test(split: str) -> bool:
    return split == TEST or split.startswith((f"{TEST}_", f"{TEST}-"))


def arms_of(recipe: Recipe, task: Task, with_domains: Collection[Ingredient] = ()) -> dict[str, Arm]:
    """The recipe's arms or else the default ones, less any that repeats an earlier one.

    The last that has an ingredient `with_domains` is also adapted.
    """
    distinct: dict[str, Arm] = {}
    for name, ingredients in (recipe.arms or _default_arms(recipe, task)).items():
        if all(set(ingredients) != set(arm.ingredients) for arm in distinct.values()):
            distinct[name] = Arm(ingredients)
    if bases := [arm for arm in distinct.values() if not set(arm.ingredients).isdisjoint(with_domains)]:
        for name in sorted(distinct.keys() & ADAPTING):
            raise InputError(f"{recipe.path}: evaluate adds an arm '{name}' of its own. Rename the one under arms.")
        distinct |= {name: bases[-1]._replace(adapts_by=methods) for name, methods in ADAPTING.items()}
    return distinct


def chosen(arms: Mapping[str, Arm], names: Sequence[str]) -> dict[str, Arm]:
    for name in (name for name in names if name not in arms):
        need = "It takes train samples with a domain, and a split of unlabelled frames with the same domains."
        hint = need if name in ADAPTING else nearest(name, arms)
        raise InputError(f"--arm {name}: this recipe has no such arm. {hint}")
    return {name: arm for name, arm in arms.items() if name in (names or arms)}


def _default_arms(recipe: Recipe, task: Task) -> Arms:
    everything = whole_split(recipe)
    classical = tuple(item for item in everything if is_real(recipe, item.stream))
    real = tuple(dict.fromkeys(Ingredient(item.stream) for item in classical)) or real_photos(recipe, task)
    arms = {"real": real, "classical": classical or real} if real else {}
    for generator in dict.fromkeys(item.stream for item in everything if item not in classical):
        own = tuple(item for item in everything if item.stream == generator)
        if real:
            arms[f"plus_{generator}"] = arms["classical"] + own
            continue
        if len(own) > 1 and Ingredient(generator) in own:
            arms[f"plain_{generator}"] = (Ingredient(generator),)
        arms[f"only_{generator}"] = own
    return arms | {"everything": everything}


def pairs_to_compare(arms: Mapping[str, Arm]) -> list[tuple[str, str]]:
    """Each arm against the baseline, the largest arms inside it (to isolate what it adds), and the one before it."""
    baseline, *others = arms
    parts = {name: set(arm.parts) for name, arm in arms.items()}
    pairs = [(arm, baseline) for arm in others]
    for previous, arm in itertools.pairwise(arms):
        inside = {name: parts[name] for name in others if parts[name] < parts[arm]}
        pairs += [(arm, name) for name in inside if not any(inside[name] < larger for larger in inside.values())]
        # What adapting adds in all, and no contest between its two halves.
        plain = [name for name in arms if arms[name] == Arm(arms[arm].ingredients)]
        pairs += [(arm, name) for name in (plain if arms[arm].adapts_by else [previous])]
    return list(dict.fromkeys(pairs))

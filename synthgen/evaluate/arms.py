"""Which arms to train, and which pairs of them to compare."""

import itertools

from synthgen.generators.crop import Crop
from synthgen.recipe.model import TRAIN, Arms, Ingredient, Recipe, upstream
from synthgen.sources.base import SourceOptions


def is_real(recipe: Recipe, stream: str) -> bool:
    return isinstance(recipe.streams[stream], SourceOptions | Crop)


def real_photos(recipe: Recipe) -> tuple[Ingredient, ...]:
    """The labelled sources and crops that reach the train split, as they are or through a generator."""
    streams = upstream(recipe.streams, (entry.stream for entry in recipe.splits[TRAIN]))
    return tuple(Ingredient(n) for n in streams if is_real(recipe, n) and "label" in recipe.streams[n].labels)


def whole_split(recipe: Recipe) -> tuple[Ingredient, ...]:
    return tuple(dict.fromkeys(Ingredient(entry.stream, entry.augment or "") for entry in recipe.splits[TRAIN]))


def arms_of(recipe: Recipe) -> Arms:
    """The recipe's arms or else the default ones, less any that repeats an earlier one."""
    distinct: dict[str, tuple[Ingredient, ...]] = {}
    for name, ingredients in (recipe.arms or _default_arms(recipe)).items():
        if set(ingredients) not in map(set, distinct.values()):
            distinct[name] = ingredients
    return distinct


def _default_arms(recipe: Recipe) -> Arms:
    everything = whole_split(recipe)
    classical = tuple(item for item in everything if is_real(recipe, item.stream))
    real = tuple(dict.fromkeys(Ingredient(item.stream) for item in classical)) or real_photos(recipe)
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


def pairs_to_compare(arms: Arms) -> list[tuple[str, str]]:
    """Each arm against the baseline, the largest arms inside it (to isolate what it adds), and the one before it."""
    baseline, *others = arms
    pairs = [(arm, baseline) for arm in others]
    for previous, arm in itertools.pairwise(arms):
        inside = {name: set(arms[name]) for name in others if set(arms[name]) < set(arms[arm])}
        pairs += [(arm, name) for name in inside if not any(inside[name] < larger for larger in inside.values())]
        pairs.append((arm, previous))
    return list(dict.fromkeys(pairs))

"""arms: the mixes of the train split that `synthgen evaluate` compares."""

from collections.abc import Sequence
from typing import Any

from synthgen.errors import nearest
from synthgen.recipe.draft import Draft
from synthgen.recipe.model import TRAIN, Arms, Entry, Ingredient
from synthgen.recipe.streams import Streams


def declared_arms(draft: Draft, streams: Streams, kept: Sequence[Entry]) -> Arms:
    """Check each item against the train split, and return the arms with only its `kept` entries."""
    train = draft.section("splits").get(TRAIN)
    if not isinstance(train, list):
        if draft.section("arms"):
            draft.refuse(("arms",), f"arms divide the split '{TRAIN}', which this recipe lacks.")
        return {}
    offered, arms = _offered([entry for entry in train if isinstance(entry, dict)], streams), {}
    on = {Ingredient(entry.stream, augment) for entry in kept for augment in (entry.augment or "", "")}
    for arm, items in draft.section("arms").items():
        if not isinstance(items, list) or not items:
            message = "should be a list of the train split's entries, such as [photos, photos+camera]."
            draft.refuse(("arms", arm), message)
            continue
        names = [str(item) for item in items]
        for position, name in enumerate(names):
            at = ("arms", arm, position)
            if name not in offered:
                draft.refuse(at, f"the train split has no entry '{name}'. {nearest(name, offered)}")
            elif name in names[:position]:
                draft.refuse(at, f"lists '{name}' twice.")
        arms[arm] = tuple(offered[name] for name in names if offered.get(name) in on)
    return {arm: ingredients for arm, ingredients in arms.items() if ingredients}


def _offered(entries: list[dict[str, Any]], streams: Streams) -> dict[str, Ingredient]:
    ingredients = []
    for entry in entries:
        name, augment = str(entry.get("from")), entry.get("augment")
        ingredients.append(Ingredient(name, "" if augment is None else str(augment)))
        if not (name in streams.declared and streams.declared[name].is_endless):  # it can be read whole, as it is
            ingredients.append(Ingredient(name))
    return {str(ingredient): ingredient for ingredient in ingredients}

"""arms: the mixes of the train split that `synthgen evaluate` compares."""

from typing import Any

from synthgen.errors import nearest
from synthgen.options import Mistake
from synthgen.recipe.model import TRAIN, Arms, Ingredient
from synthgen.recipe.wiring import Wiring


def declared_arms(raw: dict[str, Any], wiring: Wiring) -> Arms:
    """Check each item against the train split, and return the arms without the streams that are off."""
    if raw and TRAIN not in wiring.splits:
        wiring.mistakes.append(Mistake(("arms",), f"arms divide the split '{TRAIN}', which this recipe lacks."))
        return {}
    offered = _offered(wiring)
    arms = {}
    for arm, items in raw.items():
        if not isinstance(items, list) or not items:
            message = "should be a list of the train split's entries, such as [photos, photos+camera]."
            wiring.mistakes.append(Mistake(("arms", arm), message))
            continue
        names = [str(item) for item in items]
        for position, name in enumerate(names):
            at = ("arms", arm, position)
            if name not in offered:
                wiring.mistakes.append(Mistake(at, f"the train split has no entry '{name}'. {nearest(name, offered)}"))
            elif name in names[:position]:
                wiring.mistakes.append(Mistake(at, f"lists '{name}' twice."))
        arms[arm] = tuple(offered[name] for name in names if name in offered and offered[name].stream not in wiring.off)
    return {arm: ingredients for arm, ingredients in arms.items() if ingredients}


def _offered(wiring: Wiring) -> dict[str, Ingredient]:
    """Read from the raw entries, so that a mistake in one causes no second mistake here."""
    ingredients = []
    for raw, _ in wiring.splits.get(TRAIN, ()):
        stream, augment = str(raw.get("from")), raw.get("augment")
        ingredients.append(Ingredient(stream, "" if augment is None else str(augment)))
        if not wiring.is_endless(stream):  # it can be read whole, as it is
            ingredients.append(Ingredient(stream))
    return {str(ingredient): ingredient for ingredient in ingredients}

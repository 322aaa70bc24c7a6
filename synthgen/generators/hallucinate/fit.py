"""Finding the target's domains and exemplars, and training on them."""

import math
from pathlib import Path

import cv2
import numpy as np

from synthgen.component import Context
from synthgen.errors import InputError
from synthgen.generators.discover.stream import Discovered, discover
from synthgen.generators.hallucinate.exemplars import Exemplar, Exemplars, save_exemplars
from synthgen.generators.hallucinate.look import Look, exemplar_look, shrunk
from synthgen.generators.hallucinate.options import Hallucinate
from synthgen.generators.hallucinate.transfer import Frame
from synthgen.generators.streets import sky_table
from synthgen.sample import Pixels
from synthgen.seeds import rng_for

_MOST_EXEMPLARS, _MOST_FRAMES = 500, 1000  # of each domain, and of the source


def fit(options: Hallucinate, context: Context, folder: Path) -> None:
    source, target = context.training[options.source], context.training[options.target]
    rng = rng_for(context.seed, "exemplars")
    area = math.prod(next(source.take([0])).image.shape[:2])
    exemplars: Exemplars = {}
    pictures: dict[int, list[tuple[Pixels, Look]]] = {}
    for domain, members in _members(options, context).items():
        chosen = sorted(rng.permutation(members)[:_MOST_EXEMPLARS].tolist())
        exemplars[domain], pictures[domain] = [], []
        for index, sample in zip(chosen, target.take(chosen), strict=True):
            look = exemplar_look(image := _with_area(sample.image, area))
            exemplars[domain].append(Exemplar(str(sample.provenance.get("source", index)), look))
            pictures[domain].append((shrunk(image), look))
    if steps := options.training_steps:
        from synthgen.generators.hallucinate.game import train

        chosen, table = rng.permutation(source.size or _MOST_FRAMES)[:_MOST_FRAMES].tolist(), sky_table(source.classes)
        frames = [Frame.of(sample, table).shrunk for sample in source.take(chosen)]
        train(frames, pictures, str(options.features), steps, context, folder)
    save_exemplars(folder, exemplars, steps)


def _members(options: Hallucinate, context: Context) -> dict[int, list[int]]:
    """The target's images in each domain that is used."""
    target, at = context.training[options.target], f"generators.{context.name}"
    if not isinstance(target, Discovered):
        domains = np.array(discover(target, target, options.domains, options.features, context))
    elif options.domains:
        raise InputError(f"{at}.domains: '{options.target}' brings its own. Give the number there.")
    else:
        domains = np.array(target.domains)
    found = np.unique(domains).tolist()
    for missing in sorted(set(options.only or ()) - set(found)):
        raise InputError(f"{at}.only: '{options.target}' has the domains {found}, and no {missing}.")
    return {domain: np.flatnonzero(domains == domain).tolist() for domain in sorted(set(options.only or found))}


def _with_area(image: Pixels, area: int) -> Pixels:
    """Blur and noise are measured in pixels, so an exemplar should have as many as the source's frames."""
    scale = math.sqrt(area / math.prod(image.shape[:2]))
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale <= 1 else cv2.INTER_CUBIC)

"""A frame's labels, with its inserts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from synthgen.generators.canvas import Flags
from synthgen.generators.place.cast import Cast
from synthgen.generators.place.compose import Insert
from synthgen.generators.place.cutout import BODY, SUPPORT
from synthgen.generators.place.regions import Box, Region
from synthgen.generators.place.scene import WIDEST_PERSON, Scene
from synthgen.generators.streets import Role
from synthgen.sample import ATTRIBUTES, IGNORE, Objects, Pixels

_NO_CLASS = -1
Placed = tuple[Insert, Flags]  # with what the scene hides of the part of its window that is in the frame


def visible_pieces(scene: Scene, cast: Cast, placed: Sequence[Placed]) -> list[tuple[Region, int]]:
    """What shows of the inserts, given from far to near, each with its insert's position. A bicycle may be its own."""
    pieces: list[tuple[Region, int]] = []
    for number, (insert, hidden) in enumerate(placed):
        window, target = insert.window & scene.frame, insert.target
        supports = cast.with_role(Role.BICYCLE if target.stands else Role.POLE)
        in_frame = insert.parts[window.within(insert.window).at]
        if target.stands and not supports:
            in_frame = np.minimum(in_frame, BODY)
        parts = in_frame * ~hidden
        cover = Region(_NO_CLASS, window, parts > 0)
        pieces = [(uncovered(piece, cover), of) for piece, of in pieces]
        for part, label in ((SUPPORT, supports[0] if supports else _NO_CLASS), (BODY, target.label)):
            if (box := Box.around(flags := parts == part, window.left, window.top)).area:
                is_hidden = np.count_nonzero(flags) < 0.98 * np.count_nonzero(in_frame == part)
                pieces.append((Region(label, box, flags[box.within(window).at], is_flawed=bool(is_hidden)), number))
    return [(piece, of) for piece, of in pieces if piece.box.area]


def uncovered(region: Region, cover: Region) -> Region:
    """What is left of it. A loose box keeps each side that the cover does not move."""
    if region.pixels is None or not region.box.meets(cover.box):
        return region
    covered = cover.over(region.box) & region.pixels
    if not covered.any():
        return region
    left = region.pixels & ~covered
    before, after = (Box.around(flags, *region.box[:2]) for flags in (region.pixels, left))
    box = Box(*(new if new != old else side for side, old, new in zip(region.box, before, after, strict=True)))
    box = box if after.area else after
    return replace(region, box=box, pixels=left[box.within(region.box).at], is_flawed=True)


def new_mask(mask: Pixels, pieces: Sequence[Region]) -> Pixels:
    mask = mask.copy()
    for piece in pieces:
        mask[piece.box.at][piece.pixels] = IGNORE if piece.label == _NO_CLASS else piece.label
    return mask


def new_objects(scene: Scene, cast: Cast, pieces: Sequence[Region]) -> Objects:
    """The source's boxes, then those that only its mask showed, then the inserts'."""
    given = scene.sample.objects or Objects(
        np.zeros((0, 4), np.float32), np.zeros(0, np.int64), {"crowd": []}, np.zeros(scene.frame[:1:-1], np.uint16)
    )
    real = [region for region in scene.regions if region.row is not None or region.label in cast.watched]
    left = real
    for piece in pieces:
        left = [uncovered(region, piece) for region in left]
    boxed = [piece for piece in pieces if piece.label != _NO_CLASS and cast.roles[piece.label] != Role.POLE]
    regions, known = [*left, *boxed], len(given.labels)

    boxes = np.array([region.box for region in regions], np.float32).reshape(-1, 4)
    is_unmoved = boxes[:known] == np.array([region.box for region in real[:known]]).reshape(-1, 4)
    boxes[:known][is_unmoved] = given.boxes[is_unmoved]  # they may be fractions
    columns = {
        name: [*values, *[ATTRIBUTES[name].unknown] * (len(regions) - known)]
        for name, values in given.attributes.items()
    }
    for row, region in enumerate(regions):
        is_covered = region is not real[row] if row < len(real) else region.is_flawed
        if "occluded" in columns and is_covered:
            columns["occluded"][row] = True
        if "occlusion" in columns and (is_covered or row >= len(real)):
            columns["occlusion"][row] = max(columns["occlusion"][row], int(is_covered))
        if "truncated" in columns and row >= len(real):
            columns["truncated"][row] = region.box.touches_edge_of(scene.frame)
        if "crowd" in columns and known <= row < len(real) and cast.roles[region.label] == Role.PERSON:
            columns["crowd"][row] = real[row].box.width > 1.3 * WIDEST_PERSON * real[row].box.height

    instances = None if given.instances is None else given.instances.copy()
    if instances is not None:
        for piece in pieces:
            instances[piece.box.at][piece.pixels] = 0
        for number, region in enumerate(regions[known:], known + 1):
            instances[region.box.at][region.pixels] = number
    objects = Objects(boxes, np.array([region.label for region in regions], np.int64), columns, instances)
    return objects.select([row for row, region in enumerate(regions) if region.box.area or region.pixels is None])

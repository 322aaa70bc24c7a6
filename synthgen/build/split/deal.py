"""Dealing linked images to sides. It knows no files or pixels."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

Link = tuple[int, int]
Shares = Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Item:
    shares: Shares  # of its source
    strata: tuple[Hashable, ...]  # each is divided in those shares, and belongs to one source
    lot: str  # a random draw, which orders the groups
    side: str | None = None  # where it is already
    is_in_sequence: bool = False  # a side takes an unbroken stretch of such items, in the order of their lots


@dataclass(slots=True)
class _Group:
    members: list[int] = field(default_factory=list)
    counts: Mapping[Hashable, int] = field(default_factory=dict)
    touches: set[str] = field(default_factory=set)  # the sides of the placed items that it is linked to
    is_placed: bool = False


def deal(items: Sequence[Item], links: Sequence[Link], hints: Sequence[Link] = ()) -> list[str | None]:
    """Each item's side. Placed items stay, and linked ones join them.

    None is for an item that no side can take: it is linked to two sides, or to one that its source lacks.
    A hint is a link that may be wrong, so it is ignored where it would join two sides.
    """
    table = _Table(items)
    by_stratum: dict[Hashable, list[_Group]] = defaultdict(list)
    for group in sorted(
        _groups(items, links, hints), key=lambda group: min(items[index].lot for index in group.members)
    ):
        if len(group.touches) == 1:
            table.place(group, *group.touches)
        elif not group.touches:
            for stratum in group.counts:
                by_stratum[stratum].append(group)
    # The rarest first: its few groups have no substitutes, while a common stratum can make up for any choice.
    for stratum, groups in sorted(by_stratum.items(), key=lambda pair: len(pair[1])):
        table.divide(stratum, [group for group in groups if not group.is_placed])
    return table.sides


def _groups(items: Sequence[Item], links: Sequence[Link], hints: Sequence[Link]) -> list[_Group]:
    """Of the items without a side. A placed item joins no group: it only lends its side to those linked to it."""
    groups = [_Group(touches={item.side}) if item.side else _Group([index]) for index, item in enumerate(items)]

    def join(one: _Group, other: _Group) -> None:
        large, small = sorted((one, other), key=lambda group: -len(group.members))
        if large.members and large is not small:
            large.touches |= small.touches
            large.members += small.members
            for index in small.members:
                groups[index] = large

    for one, other in links:
        join(groups[one], groups[other])
    for one, other in hints:
        if len(groups[one].touches | groups[other].touches) < 2:
            join(groups[one], groups[other])
    distinct = [group for index, group in enumerate(groups) if group.members and group.members[0] == index]
    for group in distinct:
        group.counts = Counter(stratum for index in group.members for stratum in items[index].strata)
    return distinct


class _Table:
    def __init__(self, items: Sequence[Item]) -> None:
        self.items, self.sides = items, [item.side for item in items]
        self.shares = {stratum: item.shares for item in items for stratum in item.strata}
        self.held = Counter((stratum, item.side) for item in items if item.side for stratum in item.strata)

    def place(self, group: _Group, side: str) -> None:
        group.is_placed = True
        for index in group.members:
            if side in self.items[index].shares:
                self.sides[index] = side
                self.held.update((stratum, side) for stratum in self.items[index].strata)

    def divide(self, stratum: Hashable, groups: list[_Group]) -> None:
        """Fill the smaller sides, and give the rest to the largest. Each gets a group while there are enough."""
        shares = self.shares[stratum]
        largest, *smaller = sorted(shares, key=lambda side: -shares[side])
        total = sum(self.held[stratum, side] for side in shares) + sum(group.counts[stratum] for group in groups)
        for position, side in enumerate(smaller):
            # Those that this side must leave. A larger empty side has the first claim, and a smaller one the last.
            spare = sum(not group.is_placed for group in groups) - (not self.held[stratum, largest])
            later = sum(not self.held[stratum, other] for other in smaller[position + 1 :])
            able = [group for group in groups if not group.is_placed and self._can_take(side, group)]
            for group in able:
                if spare > later and group.counts[stratum] < 2 * (shares[side] * total - self.held[stratum, side]):
                    self.place(group, side)
                    spare -= 1
                elif self.items[group.members[0]].is_in_sequence:
                    break
            if able and spare > 0 and not self.held[stratum, side]:
                self.place(min(able, key=lambda group: len(group.members)), side)
        for group in groups:
            if not group.is_placed:
                self.place(group, next((s for s in (largest, *smaller) if self._can_take(s, group)), largest))

    def _can_take(self, side: str, group: _Group) -> bool:
        return all(side in self.shares[stratum] for stratum in group.counts)

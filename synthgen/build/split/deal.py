"""Dealing linked images to sides. It knows no files or pixels."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

Link = tuple[int, int]
Shares = Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Item:
    shares: Shares  # of its source
    strata: tuple[Hashable, ...]  # each is divided in those shares, and belongs to one source
    lot: str  # a random draw, which orders the groups
    side: str | None = None  # where it is already


@dataclass
class _Group:
    members: list[int] = field(default_factory=list)
    counts: Counter[Hashable] = field(default_factory=Counter)
    touches: set[str] = field(default_factory=set)  # the sides of the placed items that it is linked to
    is_placed: bool = False


def components(count: int, links: Iterable[Link]) -> list[int]:
    """For each of `count` items, the first of those that links join it to."""
    parents = list(range(count))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for one, other in links:
        low, high = sorted((root(one), root(other)))
        parents[high] = low
    return [root(index) for index in range(count)]


def deal(items: Sequence[Item], links: Sequence[Link]) -> list[str | None]:
    """Each item's side. Placed items stay, and linked ones join them.

    None is for an item that no side can take: it is linked to two sides, or to one that its source lacks.
    """
    table = _Table(items)
    by_stratum: dict[Hashable, list[_Group]] = defaultdict(list)
    for group in sorted(_groups(items, links), key=lambda group: min(items[index].lot for index in group.members)):
        if len(group.touches) == 1:
            table.place(group, *group.touches)
        elif not group.touches:
            for stratum in group.counts:
                by_stratum[stratum].append(group)
    # The rarest first: its few groups have no substitutes, while a common stratum can make up for any choice.
    for stratum, groups in sorted(by_stratum.items(), key=lambda pair: len(pair[1])):
        table.divide(stratum, [group for group in groups if not group.is_placed])
    return table.sides


def _groups(items: Sequence[Item], links: Sequence[Link]) -> Iterable[_Group]:
    """Of the items without a side."""
    roots = components(len(items), (link for link in links if not any(items[index].side for index in link)))
    groups: dict[int, _Group] = defaultdict(_Group)
    for index, item in enumerate(items):
        if not item.side:
            groups[roots[index]].members.append(index)
            groups[roots[index]].counts.update(item.strata)
    for link in links:
        for one, other in (link, link[::-1]):
            if not items[one].side and (side := items[other].side):
                groups[roots[one]].touches.add(side)
    return groups.values()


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
            if able and spare > 0 and not self.held[stratum, side]:
                self.place(min(able, key=lambda group: len(group.members)), side)
        for group in groups:
            if not group.is_placed:
                self.place(group, next((s for s in (largest, *smaller) if self._can_take(s, group)), largest))

    def _can_take(self, side: str, group: _Group) -> bool:
        return all(side in self.shares[stratum] for stratum in group.counts)

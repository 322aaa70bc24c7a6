"""Dealing linked items to sides."""

from hypothesis import given, settings
from hypothesis import strategies as st

from synthgen.build.split.deal import Item, deal


@settings(max_examples=200)
@given(st.data())
def test_dealing_parts_no_link_moves_nothing_and_fills_every_side(data):
    shares = data.draw(st.sampled_from([{"a": 0.9, "b": 0.1}, {"a": 0.2, "b": 0.5, "c": 0.3}]))
    rows = data.draw(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 6)), min_size=1, max_size=40))

    def items(sides):
        return [Item(shares, (row[0],), str(index * 7 % 41), sides[index]) for index, row in enumerate(rows)]

    links = [(rows.index(row), index) for index, row in enumerate(rows)]
    first = deal(items([None] * len(rows)), links)
    assert all(first[one] == first[other] for one, other in links)
    for label in {row[0] for row in rows}:
        reached = {side for row, side in zip(rows, first, strict=True) if row[0] == label}
        assert len(reached) == min(len(shares), len({row for row in rows if row[0] == label}))
        assert max(shares, key=shares.get) in reached

    added = data.draw(st.lists(st.tuples(st.integers(0, 2), st.just(0)), min_size=1, max_size=10))
    rows += added
    pairs = st.lists(st.tuples(st.integers(0, len(rows) - 1), st.integers(len(first), len(rows) - 1)), max_size=8)
    links, hints = data.draw(pairs), data.draw(pairs)
    second = deal(items(first + [None] * len(added)), links, hints)
    assert second[: len(first)] == first
    assert all(second[one] == second[other] or None in (second[one], second[other]) for one, other in links)
    assert None not in deal(items(first + [None] * len(added)), [], hints)
    assert deal(items(second), links) == second

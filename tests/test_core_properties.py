"""Properties of the YAML reader, the plan and the tar writer."""

import io
import json
import tarfile
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synthgen.build.plan import plan
from synthgen.errors import InputError
from synthgen.recipe.model import Entry, Output
from synthgen.store.shard import tar_record
from synthgen.yaml_editor import dumped, editable
from synthgen.yaml_file import parse_yaml

NUMBERS = st.from_regex(r"[+-]?(0[xo])?[0-7]{1,3}(_?[0-9]{1,2})?(\.[0-9]{0,2})?([eE][+-]?[0-9])?", fullmatch=True)
WORDS = st.sampled_from(["2e-4", "010", "NO", "no", "on", "y", "True", "~", "null", "1:30", ".5", "-.inf", "'7'"])
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(st.characters(max_codepoint=0x7E)),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("abc1 ", max_size=3), inner, max_size=3),
    max_leaves=8,
)


def read(text):
    document = parse_yaml(text, "r.yaml")
    document.refuse_mistakes()
    return document.data


@given(st.lists(NUMBERS | WORDS, max_size=6))
def test_scalars_are_read_as_dvc_reads_them(scalars):
    from dvc.utils.serialize import parse_yaml as parse_as_dvc

    text = "base: &base {a: 1, b: 2}\nmerged: {<<: *base, b: 3}\nvalues:\n" + "".join(f"- {s}\n" for s in scalars)
    assert json.dumps(read(text)) == json.dumps(parse_as_dvc(text, "r.yaml"))


@given(st.lists(NUMBERS, min_size=1, max_size=6))
def test_numbers_keep_their_spelling_when_read_and_rewritten(numbers):
    text = f"values: [{', '.join(numbers)}]\n"
    assert list(map(str, read(text)["values"])) == numbers
    assert dumped(editable(text)) == text


@given(DATA)
def test_json_is_read_unchanged(data):
    assert read(json.dumps(data, indent=1)) == data


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*"ab1_.:,-[]{}&*!|>'\"%@#?=\\ \n\t\0", ": ", "- ", "<<", "!!int ", "---", "&a ", "*a"]))
)
def test_any_text_is_read_or_refused_with_its_file(pieces):
    try:
        json.dumps(read("".join(pieces)))
    except InputError as error:
        assert str(error).startswith("r.yaml:")


def planned(entries, shard_size):
    """`entries` holds (a source's size, or None for a generator; a count)."""
    train = tuple(Entry.model_validate({"from": str(n), "count": count}) for n, (_, count) in enumerate(entries))
    recipe = SimpleNamespace(
        path=Path("r.yaml"), name="r", seed=0, splits={"train": train}, output=Output(shard_size=shard_size)
    )
    recipe.streams = {str(n): SimpleNamespace(labels={"mask" if n % 2 else "label"}) for n in range(len(entries))}
    return plan(recipe, {str(n): SimpleNamespace(size=size, redraws=False) for n, (size, _) in enumerate(entries)})


@given(
    st.lists(st.tuples(st.none() | st.integers(1, 300), st.integers(1, 3000)), min_size=1, max_size=4),
    st.none() | st.integers(5, 500),
)
def test_the_plan_deals_every_sample_once_and_evenly(entries, shard_size):
    tasks = planned(entries, shard_size)
    sizes = [task.count for task in tasks]
    assert 1 <= min(sizes) <= max(sizes) <= min(min(sizes) + 1, shard_size or 10_000)
    assert [task.first_key for task in tasks] == [sum(sizes[:n]) for n in range(len(sizes))]
    for number, (size, count) in enumerate(entries):
        shares = [[i for part in t.parts if part.entry.stream == str(number) for i in part.indices] for t in tasks]
        uses = Counter(index for share in shares for index in share)
        assert uses.total() == count and max(map(len, shares)) - min(map(len, shares)) <= 1
        if size:
            assert {uses[index] for index in range(size)} <= {count // size, -(-count // size)}
            assert max(uses) < size
        else:
            assert len(uses) == count


@pytest.mark.parametrize(("entries", "shard_size"), [([(None, 10**8)] * 2, None), ([(None, 10**8)], 1)])
def test_an_enormous_plan_is_refused(entries, shard_size):
    with pytest.raises(InputError, match="over the limit"):
        planned(entries, shard_size)


@given(
    st.text("abcXYZ019_-", min_size=1, max_size=50),
    st.dictionaries(
        st.sampled_from(["jpg", "json", "cls", "mask.png"]),
        st.binary(max_size=40) | st.sampled_from([511, 512, 513, 70_000]).map(lambda length: b"\xff" * length),
    ),
)
def test_a_record_is_what_tarfile_writes(key, members):
    expected = io.BytesIO()
    tar = tarfile.TarFile(fileobj=expected, mode="w", format=tarfile.USTAR_FORMAT)
    for extension, content in members.items():
        info = tarfile.TarInfo(f"{key}.{extension}")
        info.size = len(content)
        tar.addfile(info, io.BytesIO(content))
    assert tar_record(key.encode(), [(name.encode(), data) for name, data in members.items()]) == expected.getvalue()

"""What each split gets of generators that read other streams."""

import itertools
from pathlib import Path

from street_fixtures import STREETS, chain, make_streets, soil

from synthgen.build.plan import plan
from synthgen.build.streams import open_splits
from synthgen.component import silent
from synthgen.recipe.load import load_recipe
from synthgen.store.models import ModelCache


def test_variants_of_an_endless_stream_share_no_image_with_another_split(write, artwork):
    text = """
        name: r
        generators:
          signs: {type: render_signs, artwork: artwork, size: 32}
          foggy: {type: weather, from: signs, kinds: [fog], severity: [1, 2], every: true}
        splits:
          train: [{from: signs, count: 6}]
          test: [{from: foggy, count: 6}]
    """
    recipe = load_recipe(write("r.yaml", text))
    streams = open_splits(recipe, ModelCache(Path("models"), None, False), "cpu", silent).streams
    train, test = (list(task.parts[0].indices) for task in plan(recipe, streams))
    inputs = [streams["foggy"].input_index(index) for index in test]
    assert not set(inputs) & set(train)
    assert [len(list(variants)) for _, variants in itertools.groupby(inputs)] == [2, 2, 2]


def test_the_unlabelled_split_gets_the_train_side_of_a_source_that_train_does_not_read(cli, make_masks, read_samples):
    make_streets(count=1)
    make_masks("footage", count=6)
    footage = {"format": "images", "path": "footage/images", "split": {"train": 0.5, "test": 0.5}}
    splits = {"train": [{"from": "source"}], "unlabelled": [{"from": "footage"}], "test": [{"from": "footage"}]}
    cli("build", chain(source=STREETS, sources={"footage": footage}, splits=splits), "--out", "out")
    sides = [{sample["json"]["source"] for sample in read_samples("out", split)} for split in ("unlabelled", "test")]
    assert list(map(len, sides)) == [3, 3] and not sides[0] & sides[1]


def test_a_long_chain_is_checked_at_once(cli):
    make_streets(count=1)
    cli("check", chain(*[soil()] * 40))


def test_translate_fits_once_and_on_the_train_side(cli, make_masks, read_index):
    make_masks()
    halves = {**STREETS, "split": {"train": 0.5, "test": 0.5}}
    translate = {"type": "translate", "train_on": "g0", "size": 32, "steps": 1}
    splits = {"train": [{"from": "g1"}], "test": [{"from": "g1"}]}
    cli("build", chain(soil(twin=True), translate, source=halves, splits=splits), "--out", "out")
    assert len(set(read_index("out")["models"].values())) == 1

"""What each split gets of generators that read other streams."""

import itertools
import json
from pathlib import Path
from typing import ClassVar

from split_fixtures import save, scene
from street_fixtures import STREETS, chain, make_streets, soil

from synthgen import registry
from synthgen.build.plan import plan
from synthgen.build.streams import open_splits
from synthgen.component import StreamOptions, silent
from synthgen.recipe.load import load_recipe
from synthgen.sample import Sample, Stream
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


class Echo(StreamOptions):
    """A generator that memorises its input, as the worst of them might."""

    endless = True
    labels: ClassVar = frozenset({"label"})
    input_keys = ("of",)
    essential = "of"
    of: str

    def open(self, context):
        return Echoes(context.streams[self.of], context)


class Echoes(Stream):
    def __init__(self, source, context):
        def fit(folder):
            (folder / "seen.json").write_text(json.dumps(source.files))

        self.classes, self.digest = source.classes, source.digest
        self.seen = json.loads((context.fitted(source.digest, fit) / "seen.json").read_text())

    def take(self, indices):
        return (Sample(scene(0), 0, provenance={"source": self.seen[i % len(self.seen)]}) for i in indices)


def test_a_generator_learns_from_the_side_that_it_feeds(write, make_folders, cli, read_samples, monkeypatch):
    monkeypatch.setitem(registry.GENERATORS.built_in, "echo", "base:Echo")
    monkeypatch.setattr("synthgen.generators.base.Echo", Echo, raising=False)
    make_folders(each=10)
    text = """
        name: demo
        sources: {photos: {format: folders, path: photos, split: {train: 0.8, test: 0.2}}}
        generators: {echo: {type: echo, of: photos}}
        splits: {train: &both [{from: photos}, {from: echo, count: 40}], test: *both}
    """
    path = write("r.yaml", text)
    cli("build", path)
    for split in ("train", "test"):
        facts = [sample["json"] for sample in read_samples("stores/datasets/demo", split)]
        real, made = ({fact["source"] for fact in facts if fact["stream"] == name} for name in ("photos", "echo"))
        assert made == real
    save(f"photos/{min(real)}", scene(1))
    assert "echo (cached), echo@test (fitted)" in cli("build", path).out

"""Each parser's seeds, with the use that a user would make of them. The files lie in in/, under the current folder."""

import hashlib
import io
import json
import re
import shutil
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import cache, partial
from pathlib import Path

import numpy as np
import seeds
import typer
from mutations import BROKEN_LINK, FOLDER

from synthgen.cli.main import app
from synthgen.component import silent
from synthgen.errors import SynthgenError
from synthgen.sample import ATTRIBUTES
from synthgen.sources.groups import group_names
from synthgen.sources.guess import guess, lone_context, source_options


def lay_out(files, folder="in"):
    shutil.rmtree(folder, ignore_errors=True)
    Path(folder).mkdir()
    for name, content in seeds.as_bytes(files).items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        if content == FOLDER:
            path.mkdir()
        elif content == BROKEN_LINK:
            path.symlink_to("gone")
        else:
            path.write_bytes(content)


_command = cache(partial(typer.main.get_command, app))


def _cli(*arguments):
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        _command().main(arguments, standalone_mode=False)


def _check(sample, classes):
    height, width = sample.image.shape[:2]
    assert height and width and sample.shown() <= set(range(len(classes))), "no pixels, or an id out of range"
    for layer in (sample.mask, sample.soiling, sample.depth):
        assert layer is None or (layer.shape == (height, width) and np.isfinite(layer).all())
    if (objects := sample.objects) is not None:
        starts, ends = objects.boxes[:, :2], objects.boxes[:, 2:]
        assert ((starts >= 0) & (starts < ends) & (ends <= (width, height))).all(), "a box is empty or outside"
        assert objects.instances is None or objects.instances.max() <= len(starts)
        for name, values in objects.attributes.items():
            assert all(np.shape(value) == np.shape(ATTRIBUTES[name].unknown) for value in values), (
                "an attribute's shape"
            )
            assert name == "pose" or np.isfinite(np.array(values, float)).all(), "an attribute is not finite"


def _read(format_name, given, variant):
    """Variant 1 skips bad files, 2 guesses the format, and 3 copies images undecoded."""
    given = {"path": "in", **given, "skip_bad_files": variant == 1}
    try:
        options = guess(given["path"], silent).validated() if variant == 2 else source_options(format_name, given)
        stream = options.open_usable(lone_context(silent))
        assert stream.digest and len(set(stream.classes)) == len(stream.classes), "classes"
        group_names(options, stream)
        indices = range(stream.size)
        for sample in stream.take_stored(indices, "jpg") if variant == 3 else stream.take(indices):
            _check(sample, stream.classes)
    finally:
        shutil.rmtree("cache", ignore_errors=True)


def _check_recipe(variant):
    lines = []
    with suppress(OSError):
        lines = Path("in/settings").read_text(errors="surrogateescape").replace("\0", "").split("\n")[:20]
    _cli("check", "in/r.yaml", *(f"--set={line}" for line in lines if line))


def _flips(variant):
    from synthgen.generators.signs.artwork import Artwork

    artwork = Artwork(Path("in"), None)
    artwork.flips().symmetry(artwork.known, "in/signs.yaml")


def _built(name, source, splits=("train",)):
    """The files of a dataset that synthgen builds from this source."""
    entries = {split: [{"from": "it"}] for split in splits}
    Path(f"{name}.yaml").write_text(json.dumps({"name": name, "sources": {"it": source}, "splits": entries}))
    _cli("build", f"{name}.yaml", "--out", name, "--workers", "1")
    return {path.name: path.read_bytes() for path in sorted(Path(name).iterdir())}


def _use_dataset(original, variant):
    """With an index that vouches for the edited shard, which is otherwise refused unread."""
    with suppress(OSError, UnicodeError):
        (name,) = (name for name in original if name.endswith(".tar"))
        old, new, index = original[name], Path("in", name).read_bytes(), Path("in/index.json")
        text = index.read_text().replace(*(hashlib.sha256(content).hexdigest() for content in (old, new)))
        index.write_text(re.sub(rf'"bytes": {len(old)}\b', f'"bytes": {len(new)}', text))
    shutil.rmtree("out", ignore_errors=True)
    if variant == 0:
        _read("webdataset", {}, 0)
    else:
        commands = (
            ("verify", "in", "--workers", "1"),
            ("export", "in", "--to", "coco", "--out", "out"),
            ("score", "in", "found"),
        )
        _cli(*commands[variant - 1])


def _datasets():
    lay_out(seeds.KITTI, "kitti")
    lay_out(seeds.VOC, "voc")
    lay_out({"000000.txt": seeds.PREDICTIONS["found/000000.txt"]}, "found")
    built = [
        _built("scans", {"format": "kitti", "path": "kitti", "read": ["boxes", "lidar"]}),
        _built("shapes", {"format": "voc", "path": "voc", "read": ["masks", "instances"]}),
    ]
    return [(files, partial(_use_dataset, files)) for files in built]


def _predictions():
    _datasets()
    return [(seeds.PREDICTIONS, lambda variant: _cli("score", "scans", "in/found", "--json"))]


def _assignments():
    lay_out(seeds.PHOTOS, "dealing")
    source = {"format": "folders", "path": "dealing/photos", "split": {"train": 0.6, "test": 0.4}}
    _built("dealt", source, ("train", "test"))
    sums = {name.removeprefix("photos/"): hashlib.sha256(file).hexdigest()[:16] for name, file in seeds.PHOTOS.items()}
    sides = {"train": dict([*sums.items()][:2]), "test": dict([*sums.items()][2:4]), "left out": {"a.png": "0"}}
    stored = {
        "format_version": 1,
        "checked": "",
        "notes": ["a"],
        "sources": {"it": sides},
        "groups": {"it": {"a": "test"}},
    }
    Path("stores").mkdir()
    Path("stores/splits").symlink_to("../in")
    return [({"dealt.json": stored}, lambda variant: _cli("build", "dealt.yaml", "--out", "dealt", "--workers", "1"))]


def _recipes():
    lay_out({name.removeprefix("photos/"): content for name, content in seeds.PHOTOS.items()}, "photos")
    return [
        ({"r.yaml": seeds.RECIPE_TEXT, "settings": seeds.SETTINGS}, _check_recipe),
        ({"r.yaml": seeds.RECIPE_TREE}, _check_recipe),
    ]


def _sources(name):
    return [(files, partial(_read, format_name, given)) for format_name, given, files in seeds.SOURCES[name]]


# name -> a function that gives each seed's files and its use, which takes a variant from 0 to 3
TARGETS = {
    **{name: partial(_sources, name) for name in seeds.SOURCES},
    "recipes": _recipes,
    "artwork": lambda: [(seeds.ARTWORK, _flips)],
    "datasets": _datasets,
    "predictions": _predictions,
    "assignments": _assignments,
}


def attempt(use, variant):
    """Raises unless the input is read with valid labels, or refused in a message that names a file."""
    try:
        use(variant)
    except SynthgenError as error:
        assert re.search(r"\b(in|found)[/:]|/unpacked-|\.(zip|tar|tgz|json)\b|--set", str(error)), (
            f"names no file: {error!s:.200}"
        )

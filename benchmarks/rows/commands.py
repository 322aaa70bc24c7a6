"""Each command as a whole process. exports.py has `export`, and yardstick.py the builds that augment."""

import json
import shutil
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from benchmarks.inputs import Inputs
from benchmarks.pictures import LABELS, LARGE, SIGNS, SMALL, THINGS, Size, pictures
from benchmarks.rows import Row
from benchmarks.timing import OURS, Command, Sides, Words, execute
from synthgen.recipe.schema import recipe_schema

_SCRIPTS = Path(__file__).parents[1] / "peers" / "scripts.py"
_RECIPE = Path(__file__).parents[2] / "recipes" / "lithuania_signs.yaml"
_COUNTS = {SIGNS: 2000, LARGE: 32}


def _script(*words: object) -> Words:
    return [sys.executable, _SCRIPTS, *words]


def _pair(ours: Words, peer: str, *theirs: Words, before: tuple[Words, ...] = ()) -> Sides:
    return {OURS: Command([["synthgen", *ours]], before), peer: Command(theirs, before)}


def _source(size: Size, inputs: Inputs) -> dict[str, str]:
    return inputs.source("folders" if size == SIGNS else "masks", size, _COUNTS[size])


@cache
def _dataset(size: Size, inputs: Inputs) -> Path:
    return inputs.built(inputs.recipe(_source(size, inputs)))


def _check(inputs: Inputs) -> Sides:
    (schema := inputs.new_folder() / "schema.json").write_text(json.dumps(recipe_schema()))
    return _pair(["check", _RECIPE], "jsonschema", _script("check", _RECIPE, schema))


def _inspect(size: Size, inputs: Inputs) -> Sides:
    folder = _source(size, inputs)["path"]
    return _pair(["inspect", folder], "script that decodes", _script("decode", folder))


def _build(size: Size, inputs: Inputs) -> Sides:
    recipe = inputs.recipe(source := _source(size, inputs))
    return _pair(["build", recipe, "--out=out"], "tarfile, unchecked", _script("shards", source["path"]))


def _preview(inputs: Inputs) -> Sides:
    recipe = inputs.recipe(source := _source(LARGE, inputs))
    return _pair(["preview", recipe, "--out=out"], "sheet without labels", _script("preview", source["path"]))


def _fit(inputs: Inputs) -> Sides:
    source, generators = (
        inputs.source("masks", LARGE, LARGE.originals),
        {"crowded": {"type": "place", "from": "source"}},
    )
    recipe = inputs.recipe(source, {"from": "crowded"}, generators=generators)
    return _pair(["fit", recipe], "script that decodes", _script("decode", source["path"]))


def _verify(size: Size, inputs: Inputs) -> Sides:
    return _pair(["verify", dataset := _dataset(size, inputs)], "script", _script("verify", dataset))


def _report(inputs: Inputs) -> Sides:
    dataset = _dataset(LARGE, inputs)
    return _pair(["report", dataset, "--out=out.html"], "page without labels", _script("report", dataset))


def _discover(inputs: Inputs) -> Sides:
    folder, network = inputs.folder("images", SMALL, SMALL.originals), inputs.network()
    ours = ["discover", folder, "--domains=3", "--features", network]
    return _pair(ours, "timm, k-means", _script("discover", folder, network))


def _evaluate(inputs: Inputs) -> Sides:
    train, test = inputs.source("folders", SIGNS, 500), inputs.data / "signs/germany/photos"
    known = inputs.new_folder() / "test"
    for label, photos in enumerate(sorted(test.iterdir())[:LABELS]):
        shutil.copytree(photos, known / str(label))
    network = inputs.network()
    ours = ["evaluate", inputs.recipe(train), "--test", known, "--model", network, "--steps=10", "--seeds=1"]
    return _pair([*ours, "--out=out"], "torch loop", _script("fine_tune", train["path"], known, network))


def _score(inputs: Inputs) -> Sides:
    """The predictions are the true boxes, each with four near misses."""
    count, folder, found = 500, inputs.new_folder(), []
    source = inputs.source("coco", SMALL, count) | {"read": ["boxes"]}
    dataset = inputs.built(inputs.recipe(source))
    execute(["synthgen", "export", dataset, "--to=kitti", "--out=kitti"], folder)
    (predictions := folder / "predictions").mkdir()
    for file in folder.glob("kitti/**/label_2/*"):
        rows = [row.split() for row in file.read_text().splitlines()]
        moved = [[*r[:4], str(float(r[4]) - miss), *r[5:], str(1 / (1 + miss))] for r in rows for miss in range(5)]
        (predictions / file.name).write_text("".join(f"{' '.join(row)}\n" for row in moved))
    for number, picture in enumerate(pictures(inputs.data, SMALL, count), 1):
        for label, (x0, y0, x1, y1), _ in picture.things:
            ids = {"image_id": number, "category_id": label + 1}
            found += [ids | {"bbox": [x0 - m, y0, x1 - x0 + m, y1 - y0], "score": 1 / (1 + m)} for m in range(5)]
    (results := folder / "results.json").write_text(json.dumps(found))
    ours = ["score", dataset, predictions, *(f"--iou={name}=0.5" for name in THINGS)]
    return _pair(ours, "pycocotools", _script("score", f"{source['path']}/annotations/instances_train.json", results))


_TAG, _STORED = "timed@v1.0.0", "stores/datasets/timed"


@cache
def _project(inputs: Inputs) -> Path:
    """With a build that is not published. Its remote lies beside it, and so beside each copy of it."""
    source, project = _source(LARGE, inputs), inputs.new_folder() / "project"
    shutil.copytree(source["path"], project / "streets")
    shutil.copy(inputs.recipe(source | {"path": "streets"}), project)
    (project / ".gitignore").write_text("streets\n")
    for words in (["synthgen", "init", "."], ["dvc", "remote", "add", "-d", "team", "../remote"]):
        execute(words, project)
    execute(["synthgen", "build", "timed.yaml"], project)
    return project


def _copying(project: Path) -> tuple[Words]:
    return (["cp", "-a", f"{project}/.", "."],)


@cache
def _published(inputs: Inputs) -> Path:
    (project := inputs.new_folder() / "project").mkdir()
    execute(*_copying(_project(inputs)), project)
    execute(["dvc", "remote", "modify", "team", "url", project.with_name("remote")], project)
    for version in ("v1.0.0", "v1.1.0"):
        execute(["synthgen", "publish", "timed.yaml", "--tag", version, "--no-git-push"], project)
    return project


def _rebuild(inputs: Inputs) -> Sides:
    folder = ["env", "-C", _project(inputs)]
    return {
        OURS: Command([[*folder, "synthgen", "build", "timed.yaml"]]),
        "dvc status": Command([[*folder, "dvc", "status"]]),
    }


def _publish(inputs: Inputs) -> Sides:
    ours = ["publish", "timed.yaml", "--tag=v1.0.0", "--no-git-push"]
    by_hand = [["git", "add", "."], ["git", "commit", "-m", _TAG], ["git", "tag", "-a", _TAG, "-m", _TAG]]
    return _pair(ours, "dvc push, git", ["dvc", "push"], *by_hand, before=_copying(_project(inputs)))


def _versions(inputs: Inputs) -> Sides:
    return _pair(["versions", "--repo", project := _published(inputs)], "git tag", ["git", "-C", project, "tag", "-n"])


def _get(inputs: Inputs) -> Sides:
    project = _published(inputs)
    return _pair(["get", project, _TAG], "dvc get", ["dvc", "get", project, _STORED, "--rev", _TAG])


def _diff(inputs: Inputs) -> Sides:
    project, tags = _published(inputs), [_TAG, "timed@v1.1.0"]
    return _pair(["diff", *tags, "--repo", project], "dvc diff", ["dvc", "--cd", project, "diff", *tags])


def _at_both_sizes(title: str, sides: Callable[[Size, Inputs], Sides]) -> list[Row]:
    return [Row(f"{title} {count:,} of {size}", partial(sides, size)) for size, count in _COUNTS.items()]


ROWS = [
    Row("--help", lambda _: _pair(["--help"], "empty Typer app", _script("command_line"))),
    Row("init", lambda _: _pair(["init", "."], "git init, dvc init", ["git", "init"], ["dvc", "init"])),
    Row("check", _check),
    Row("schema", lambda _: _pair(["schema"], "one pydantic model", _script("schema"))),
    *_at_both_sizes("inspect", _inspect),
    Row(f"discover {SMALL.originals} of {SMALL}", _discover),
    Row(f"preview 12 of {LARGE}", _preview),
    Row(f"fit `place` on {LARGE.originals} of {LARGE}", _fit),
    *_at_both_sizes("build, copying", _build),
    Row("build, unchanged", _rebuild),
    *_at_both_sizes("verify", _verify),
    Row(f"report {_COUNTS[LARGE]} of {LARGE}", _report),
    Row("evaluate --model, 10 steps", _evaluate),
    Row("score 500 frames", _score),
    Row("publish", _publish),
    Row("versions", _versions),
    Row("get", _get),
    Row("diff", _diff),
]

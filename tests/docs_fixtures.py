"""Reads the manual, and follows a page as a user would, on small files.

A page's `sh`, `yaml` and `python` blocks run in order, and `text` blocks never do. A block whose first line is a
comment with a file's name is that file. Pages find their inputs in the home folder that `make_inputs` fills.
"""

import io
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import resvg_py
from kitti_files import make_kitti
from object_files import coco
from PIL import Image
from place_fixtures import CAR, CLASSES, HEIGHT, WIDTH, box_of, save, street, write_boxed_streets, write_streets
from ruamel.yaml import YAML

ROOT = Path(__file__).resolve().parents[1]
PAGES = ["README.md", *sorted(page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
# Installers, other people's trainers, and what needs a cluster.
NOT_RUN = re.compile(r"^(pip|python3?|\.venv/|uv|yolo|ray|export RAY)|--executor ray")
SIGNS = ("stop", "give_way", "no_entry")
# The streams that a piece of a recipe may read without declaring them.
USUAL_SOURCES = {
    "photos": {"format": "folders", "path": "~/crops"},
    "streets": {"format": "masks", "path": "~/streets"},
    "footage": {"format": "images", "path": "~/footage"},
    "frames": {"format": "kitti", "path": "~/kitti", "read": ["boxes", "lidar"]},
}
MOST = {"count": 12, "copies": 2}


@dataclass(frozen=True)
class Block:
    language: str
    text: str

    @property
    def file(self):
        named = re.match(r"# ([\w/.-]+\.\w+)\n", self.text)
        return named and named[1]

    def commands(self):
        lines = [re.sub(r"(^|\s+)# .*", "", line).strip() for line in self.text.replace("\\\n", " ").splitlines()]
        return [command for line in lines if line and self.language == "sh" for command in line.split(" && ")]


def blocks(page):
    return [Block(*found) for found in FENCED.findall((ROOT / page).read_text(encoding="utf-8"))]


def make_inputs(home):
    rng = np.random.default_rng(0)
    (home / "rule_book").mkdir()
    for name in SIGNS:
        shutil.copy(next(ROOT.glob(f"synthgen/artwork/lithuania/{name}/*")), home / f"rule_book/{name}.svg")
    _make_crops(home, rng)
    for first, (folder, gain) in enumerate({"streets": 1, "day": 1, "dusk": 0.3}.items()):
        write_streets(home / folder, range(10 * first, 10 * first + 6))
        _vary(sorted(home.glob(f"{folder}/images/*")), gain, rng)
    for number in range(12):
        save(path := home / f"footage/{number}.png", street(50 + number)[0])
        _vary([path], 0.3 if number % 2 else 1, rng)
    write_boxed_streets(home / "yolo_streets", ["person", "car"], _people_and_car)
    _vary(sorted(home.glob("yolo_streets/images/*")), 1, rng)
    _make_coco(home / "coco_streets")
    make_kitti(home / "kitti")
    (home / "team/dvc").mkdir(parents=True)
    subprocess.run(["git", "init", "-q", "--bare", home / "team/data.git"], check=True)


def _vary(paths, gain, rng):
    """Patches of light of their own, or the frames would count as copies of each other."""
    for path in paths:
        image = Image.open(path)
        light = Image.fromarray(rng.integers(60, 256, (6, 8), np.uint8)).resize(image.size)
        save(path, (np.asarray(image) * (np.asarray(light)[..., None] / 255 * gain)).astype(np.uint8))


def _make_crops(home, rng):
    for name in SIGNS:
        drawing = home / f"rule_book/{name}.svg"
        sign = Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_path=str(drawing), width=40))))
        for path in (home / folder / name / f"{n}.png" for folder in ("crops", "test_crops") for n in range(5)):
            photo = Image.fromarray(rng.integers(256, size=(6, 6, 3), dtype=np.uint8)).resize((56, 56))
            photo.paste(sign, tuple(rng.integers(5, 12, 2).tolist()), sign)
            save(path, np.asarray(photo))
            _vary([path], 1, rng)


def _people_and_car(mask, instances):
    return [(0, box_of(instances == 2)), (0, box_of(instances == 3)), (1, box_of(mask == CAR))]


def _make_coco(folder):
    annotations = []
    for number in range(4):
        image, mask, instances = street(number)
        save(folder / f"images/{number}.png", image)
        for label, corners in _people_and_car(mask, instances):
            x0, y0, x1, y1 = map(int, corners)
            shape = {"bbox": [x0, y0, x1 - x0, y1 - y0], "segmentation": [[x0, y0, x1, y0, x1, y1, x0, y1]]}
            annotations.append({"image_id": number, "category_id": label + 1, **shape})
    files = [f"{number}.png" for number in range(4)]
    coco(folder / "annotations.json", annotations, files, {1: "person", 2: CLASSES[CAR]}, (WIDTH, HEIGHT))


def make_network(folder):
    import timm
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(0)
    folder.mkdir()
    save_file(timm.create_model("test_resnet").state_dict(), folder / "model.safetensors")
    (folder / "config.json").write_text('{"architecture": "test_resnet"}')


def recipes_around(block):
    """Whole recipes for a piece of one. If it has no splits, each of its streams makes a train split in turn."""
    piece = YAML(typ="safe").load(block.text)
    whole = {"name": "piece", **piece, "sources": USUAL_SOURCES | piece.get("sources", {})}
    streams = [None] if "splits" in piece else piece.get("generators") or piece["sources"]
    for stream in streams:
        YAML().dump({"splits": {"train": [{"from": stream, "count": 4}]}, **whole}, path := Path("piece.yaml"))
        yield path


class User:
    def __init__(self, cli, shell, home):
        self.cli, self.shell, self.home, self.names = cli, shell, home, {}

    def follow(self, page):
        for block in blocks(page):
            if block.file:
                Path(block.file).write_text(block.text, encoding="utf-8")
            elif block.language == "yaml":
                for recipe in recipes_around(block):
                    self.synthgen("build", recipe, "--out", "piece")
            elif block.language == "python":
                exec(block.text, self.names)
            for command in block.commands():
                if not NOT_RUN.search(command):
                    self.type(command)

    def type(self, command):
        """synthgen runs in this process, which has imported torch already. bash only expands its words."""
        program, _, rest = command.partition(" ")
        if own := {"cd": os.chdir, "synthgen": self.synthgen}.get(program):
            own(*self.shell("bash", "-c", f"printf '%s\\n' {rest}").out.splitlines())
        else:
            self.shell("bash", "-c", command)

    def synthgen(self, command, *words):
        for recipe in (*Path().glob("*.yaml"), *Path().glob("recipes/*.yaml")):
            self._shrink(recipe)
        words, network = list(map(str, words)), self.home / "network"
        if command == "discover":
            words += ["--features", network]
        if command == "evaluate":
            words += ["--steps", 2, "--seeds", 1, "--workers", 1]
            if "signs" not in words[0]:
                words += ["--backbone", network, "--size", 48]
        self.cli(command, *words)

    def _shrink(self, path):
        """Few samples, classes and steps, and a network that needs no download."""
        recipe = YAML().load(path)
        before = repr(recipe)
        if recipe.get("name") == "lithuania_signs":
            recipe["classes"], recipe["generators"]["rendered"]["weights"] = list(SIGNS), {}
        for entry in (entry for split in recipe.get("splits", {}).values() for entry in split):
            for key in MOST.keys() & entry.keys():
                entry[key] = min(entry[key], MOST[key]) if isinstance(entry[key], int) else MOST[key]
        for generator in recipe.get("generators", {}).values():
            if generator["type"] in ("dcgan", "hallucinate", "translate") and generator.get("preset") != "fast":
                generator["steps"] = 2
            if generator["type"] in ("discover", "hallucinate"):
                generator["features"] = "~/network"
            if generator["type"] == "adversarial":
                generator["fit_steps"] = 2
        if repr(recipe) != before:
            YAML().dump(recipe, path)


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    make_inputs(folder := tmp_path_factory.mktemp("inputs"))
    make_network(folder / "network")
    return folder


@pytest.fixture
def user(inputs, here, cli, shell, monkeypatch):
    shutil.copytree(inputs, here, dirs_exist_ok=True)
    monkeypatch.setenv("HOME", str(here))
    return User(cli, shell, here)

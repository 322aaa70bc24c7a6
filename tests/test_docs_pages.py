"""The examples of the look-up pages run, in a folder that has the starter recipes."""

import shutil
from pathlib import Path

import pytest
from docs_fixtures import ROOT, blocks, inputs, recipes_around, user  # noqa: F401

# It finds what the labels say.
DETECTOR = '#!/bin/sh\nmkdir "$2" && for file in "$1"/label_2/*; do sed "s/$/ 1/" "$file" > "$2/${file##*/}"; done\n'


@pytest.mark.parametrize(
    "name", ["recipes", "sources", "formats", "generators", "augmentations", "datasets", "evaluate"]
)
def test_examples_run(name, user):  # noqa: F811
    shutil.copytree(ROOT / "recipes", "recipes")
    Path("my_detector").write_text(DETECTOR)
    Path("my_detector").chmod(0o755)
    user.follow(f"docs/{name}.md")
    assert list(user.home.glob("**/*-train-000000.tar"))


def test_recipes_are_valid_where_commands_need_a_server(user, cli):  # noqa: F811
    pieces = [block for block in blocks("docs/versioning.md") if block.language == "yaml"]
    assert pieces
    for block in pieces:
        for recipe in recipes_around(block):
            cli("check", recipe)

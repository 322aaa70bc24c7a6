"""The manual agrees with the code: its reference, links, commands and flags."""

import re
import shlex

import pytest
import typer
from docs_fixtures import FENCED, PAGES, ROOT, blocks

from synthgen.cli.main import app

COMMANDS = typer.main.get_command(app).commands


def prose(page):
    return FENCED.sub("", (ROOT / page).read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        file, _, anchor = target.partition("#")
        yield (ROOT / page).parent.joinpath(file).resolve() if file else ROOT / page, anchor


def flags(*names):
    options = [option for name in names for option in COMMANDS[name].params]
    return {"--help", "--version", *(flag for option in options for flag in (*option.opts, *option.secondary_opts))}


def test_the_reference_is_current(cli):
    stored = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert cli("schema", "--markdown").out == stored, "Run: synthgen schema --markdown > docs/reference.md"


def test_the_reference_explains_every_option(cli):
    page = cli("schema", "--markdown").out
    assert "| `quality` | integer from 1 up to 100 | `95` |" in page
    assert [row for row in page.splitlines() if row.endswith("|  |")] == []


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_links_lead_somewhere(page):
    broken = [(path, at) for path, at in links(page) if not path.exists() or (at and at not in anchors(path))]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert {ROOT / page for page in PAGES[1:]} <= {path for path, _ in links("README.md")}


def test_pages_and_scripts_that_are_named_exist():
    patterns = ("*.md", "docs/**/*.md", "recipes/*.yaml", "synthgen/**/*.py", "benchmarks/**/*.py", "tests/*.py")
    texts = [path.read_text(encoding="utf-8") for pattern in patterns for path in ROOT.glob(pattern)]
    named = set(re.findall(r"\b(docs/[\w/]+\.md|benchmarks/[\w/]+\.py|tests/test_\w+\.py)", "\n".join(texts)))
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_every_command_line_parses():
    lines = [shlex.split(command) for page in PAGES for block in blocks(page) for command in block.commands()]
    ours = [words[1 : words.index(">") if ">" in words else None] for words in lines if words[0].endswith("synthgen")]
    for name, *words in (words for words in ours if words[0] not in flags()):
        command = COMMANDS[name]
        _, left_over, _ = command.make_parser(typer.Context(command)).parse_args(words)
        assert left_over == [], name
    assert len(ours) > 30


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_flags_in_the_text_exist(page):
    for span in re.findall(r"`([^`]+)`", prose(page)):
        if command := re.match(r"synthgen ([a-z]+)", span):
            assert set(re.findall(r"--[a-z-]+", span)) <= flags(command[1]), span
        elif span.startswith("--") and page != "docs/speed.md":  # whose flags are the benchmarks' own
            assert span.split()[0] in flags(*COMMANDS), span


def test_every_command_is_described():
    manual = "".join((ROOT / page).read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in COMMANDS if f"synthgen {name}" not in manual] == []

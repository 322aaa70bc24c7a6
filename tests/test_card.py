"""What a dataset says of its origins."""

from importlib.metadata import version
from pathlib import Path

from share_fixtures import edit

PETS = """\
name: pets
sources:
  photos: {format: folders, path: HERE/photos, licence: CC-BY-4.0, credit: Ann Example, skip_bad_files: true}
  more: {format: folders, path: more}
splits:
  train: [{from: photos}, {from: more}]
"""


def test_the_card_has_the_recipe_terms_and_libraries_and_no_path(cli, here, write, make_folders, snapshot):
    make_folders(), make_folders("more")
    Path("photos/cat/0.png").write_bytes(b"corrupt")
    cli("build", write("r.yaml", PETS.replace("HERE", str(here))), "--out", "out")
    card = Path("out/README.md").read_text()
    assert "| photos | CC-BY-4.0 | Ann Example |" in card and "| more | not stated | not stated |" in card
    assert f"| numpy | {version('numpy')} |" in card and "path: photos" in card and "cat/0.png" in card
    assert all(f"| {encoder} | {version(encoder)} |" in card for encoder in ("kornia-rs", "zlib-ng"))
    assert not any(bytes(here.parent) in content for content in snapshot("out").values())


def test_a_dataset_passes_its_credits_on(cli, write, make_folders):
    make_folders(), make_folders("more")
    first = write("r.yaml", PETS.replace("HERE/", ""))
    second = write(
        "s.yaml", "name: zoo\nsources: {old: {format: webdataset, path: pets}}\nsplits: {train: [{from: old}]}"
    )
    for name in ("Ann", "Bob"):
        edit(first, "Ann", name)
        cli("build", first, "--out", "pets")
        cli("build", second, "--out", "zoo")
        assert f"| old/photos | CC-BY-4.0 | {name} Example |" in Path("zoo/README.md").read_text()


def test_the_bundled_artwork_has_its_own_terms(cli, write):
    text = "name: s\nclasses: [stop]\ngenerators: {r: {type: render_signs, artwork: lithuania, size: 32}}\n"
    cli("build", write("r.yaml", text + "splits: {train: [{from: r, count: 1}]}"), "--out", "out")
    assert "| r | MIT | synthgen's own drawings |" in Path("out/README.md").read_text()


def test_an_address_loses_its_credentials(write):
    from synthgen.recipe.load import load_recipe

    url = f"https://me:hunter2@example.org/hunter2/photos.zip?token=hunter2#sha256={'0' * 64}"
    described = str(
        load_recipe(
            write("r.yaml", PETS.replace("HERE/photos", f"'{url}'").replace("path: more", "path: ."))
        ).description
    )
    assert "photos.zip" in described and "hunter2" not in described and "example.org" not in described

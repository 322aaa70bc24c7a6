"""render_signs, the bundled artwork, and the sign recipes."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import yaml
from sign_fixtures import bar_sign, make_artwork, make_photos, on_ground, save, share_read_right

from synthgen.generators.signs.artwork import Artwork
from synthgen.generators.signs.catalogue import Catalogue
from synthgen.generators.signs.mosaic import through_mosaic
from synthgen.generators.signs.shot import Shot
from synthgen.generators.signs.studio import Studio

TEN = "closed_to_all no_entry stop speed_30 speed_50 speed_70 speed_100 end_of_restrictions priority_road give_way"
RECIPE = """
name: signs
vars: {photos: null}
sources:
  photos: {format: folders, path: "${photos}"}
generators:
  rendered: {type: render_signs, artwork: artwork, photos: photos, size: 32}
splits:
  train: [{from: rendered, count: 300}]
"""
DISC = """<svg xmlns="http://www.w3.org/2000/svg" width="30mm" height="30mm" viewBox="0 0 128 128">
<circle cx="64.5" cy="64.5" r="60.5" fill="#c8141e"/><rect x="22" y="52" width="85" height="25" fill="#fff"/></svg>"""


@pytest.fixture
def render(cli, write, read_samples):
    def run(*settings, code=0):
        words = [word for setting in settings for word in ("--set", setting)]
        result = cli("build", write("r.yaml", RECIPE), "--out", "out", *words, code=code)
        return result.err if code else read_samples("out")

    return run


def classes_of(samples):
    return Counter(sample["json"]["class"] for sample in samples)


def test_the_default_recipe_has_every_bundled_sign_and_a_fifth_from_the_gan(cli, repository, read_index):
    recipe = repository / "recipes" / "lithuania_signs.yaml"
    counts = {entry["from"]: entry["count"] for entry in yaml.safe_load(recipe.read_text())["splits"]["train"]}
    assert sum(counts.values()) >= 40_000
    assert counts["gan"] * 5 >= sum(counts.values())
    Path("r.yaml").write_bytes(recipe.read_bytes())
    small = ["splits.train.0.count=400", "splits.train.1.count=60", "generators.gan.steps=1"]
    cli("build", "r.yaml", "--out", "out", *(f"--set={setting}" for setting in small))
    shown = read_index("out")["splits"]["train"]["classes"]
    assert len(shown) == 63
    assert {*TEN.split(), *(f"speed_{limit}" for limit in range(20, 131, 10))} <= shown.keys()


def test_renders_show_their_class_and_vary(render):
    make_artwork()
    samples = render()
    assert classes_of(samples) == {"across": 150, "down": 150}
    assert share_read_right(samples) > 0.97
    levels = [sample["jpg"].mean() for sample in samples]
    assert min(levels) < 30 and max(levels) > 200
    assert len({sample["jpg"].tobytes() for sample in samples}) == 300


def test_classes_that_look_alike_get_more_samples(render):
    shown = classes_of(render("generators.rendered.artwork=lithuania", "classes=[speed_50, speed_60, speed_80, stop]"))
    assert min(shown["speed_50"], shown["speed_60"], shown["speed_80"]) > 2 * shown["stop"] > 0


def test_weights_set_the_balance(render):
    make_artwork()
    assert classes_of(render("generators.rendered.weights={'a*': 4, down: 1}")) == {"across": 240, "down": 60}
    assert "Did you mean 'down'?" in render("generators.rendered.weights={dwon: 2}", code=2)


def test_renders_take_on_the_look_of_the_photos(render):
    make_artwork()
    make_photos(brightness=0.15)
    dark = [np.mean([sample["jpg"].mean() < 40 for sample in render(*more)]) for more in ((), ["photos=photos"])]
    assert dark[1] > dark[0] + 0.2


def test_the_look_is_learnt_once_and_gives_the_same_pictures_from_the_cache(render, snapshot, monkeypatch):
    make_artwork(["across"])
    make_photos(brightness=0.3)
    render("photos=photos")
    first = snapshot(Path("out").rename("first"))
    monkeypatch.delattr(Studio, "learn_look")
    render("photos=photos")
    assert snapshot("out") == first


def test_in_a_flat_folder_a_file_s_name_is_its_class(render):
    for file, name in [("204.png", "across"), ("329a.png", "down"), ("329b.bmp", "down"), ("7.1.png", "across")]:
        save(f"artwork/{file}", bar_sign(name))
    assert "204.png: the same picture as 7.1.png" in render(code=2)
    assert "'205', which is not a class here" in render("generators.rendered.class_map={205: down}", code=2)
    samples = render("generators.rendered.class_map={204: across, 329a: down, 329b: down, '*': null}")
    assert classes_of(samples) == {"across": 150, "down": 150}
    assert {sample["json"]["source"] for sample in samples} == {"204.png", "329a.png", "329b.bmp"}
    assert share_read_right(samples) > 0.97
    swapped = render("generators.rendered.class_map={204: down, 329a: across, 329b: across, '*': null}")
    assert share_read_right(swapped) < 0.03


def test_a_pdf_says_how_to_extract_its_pictures(render, write):
    write("artwork/book.pdf", "%PDF")
    assert "mutool extract" in render(code=2)
    assert "mutool extract" in render("generators.rendered.artwork=artwork/book.pdf", code=2)


def test_flips_follow_a_class_map_unless_a_merged_class_would_get_a_wrong_label(repository):
    def twins(**class_map):
        return Artwork(repository / "synthgen/artwork/lithuania", None, class_map | {"*": None}).flips().mirror

    assert twins(turn_left="left", turn_right="right", stop="stop") == {"left": "right", "right": "left"}
    assert twins(turn_left="turn", turn_right="turn") == {"turn": "turn"}
    assert twins(turn_left="left", give_way="left", turn_right="right") == twins(turn_left="left") == {}


def test_a_class_may_have_only_artwork_or_only_photos(render):
    make_artwork(["across"])
    make_photos(["down"])
    samples = render("photos=photos")
    assert classes_of(samples) == {"across": 150, "down": 150}
    assert share_read_right(samples) > 0.97


def test_renders_cut_from_one_photo_stay_on_one_side_of_a_later_split(render, cli, write, read_samples):
    make_artwork(["across"])
    make_photos(["down"])
    render("photos=photos")
    recipe = """
    name: again
    sources: {first: {format: webdataset, path: out, split: {train: 0.6, test: 0.4}}}
    splits: {train: [from: first], test: [from: first]}
    """
    cli("build", write("again.yaml", recipe), "--out", "again")
    train, test = ({sample["json"]["source"] for sample in read_samples("again", split)} for split in ("train", "test"))
    assert train and test and not train & test


@pytest.mark.parametrize(("drawn", "photographed"), [("down", "Down"), ("14", "00014"), ("no_entry", "No entry")])
def test_one_class_in_two_spellings_is_refused(render, drawn, photographed):
    make_artwork()
    make_photos()
    Path("artwork/down").rename(f"artwork/{drawn}")
    Path("photos/down").rename(f"photos/{photographed}")
    error = render("photos=photos", code=2)
    assert f"the class '{photographed}' and the artwork '{drawn}'" in error
    assert error.strip().endswith(f'class_map: {{"{drawn}": "{photographed}"}}')


@pytest.mark.parametrize("file", ["sign.svg", "sign.gif", "SIGN.JPG", "on white.png", "sign.bmp"])
def test_any_kind_of_artwork_gives_the_same_plate(here, write, file):
    make_artwork(["across"])
    if file.endswith("svg"):
        write(f"other/across/{file}", DISC)
    else:
        save(f"other/across/{file}", on_ground(np.pad(bar_sign("across"), ((9, 30), (40, 2), (0, 0))), 255))
    (clean,), (plate,) = (Artwork(Path(root), None).plates(64) for root in ("artwork", "other"))
    assert plate.aspect == pytest.approx(1, abs=0.02)
    assert np.abs(plate.pixels.astype(int) - clean.pixels).mean() < 6


def test_bad_artwork_is_named(render, write):
    make_artwork()
    for content, cause in [("<svg", "cannot read this SVG"), (DISC.split("\n")[0] + "</svg>", "blank")]:
        write("artwork/third/bad.svg", content)
        error = render(code=2)
        assert "bad.svg" in error and cause in error
    Path("artwork/third/bad.svg").unlink()
    Path("artwork/third/link.png").symlink_to("nowhere")
    assert "link.png: No such file" in render(code=2)
    Path("artwork/third/link.png").unlink()
    write("artwork/third/sign.eps", "%!PS")
    assert "sign.eps: 'third' has no artwork that synthgen reads" in render(code=2)
    save("artwork/third/copy.png", bar_sign("down"))
    assert "the same picture as down/sign.png, under another class" in render(code=2)
    assert not Path("out").exists()


def test_the_bundled_flips_swap_arrows_and_leave_numbers_alone(cli, write, read_samples):
    recipe = """
    name: flips
    classes: [turn_left, turn_right, give_way, speed_50]
    generators: {rendered: {type: render_signs, artwork: lithuania, size: 32}}
    augmentations: {flip: [RandomHorizontalFlip: {p: 1}]}
    splits: {train: [{from: rendered, count: 40, augment: flip}]}
    """
    cli("build", write("r.yaml", recipe), "--out", "out")
    facts = [sample["json"] for sample in read_samples("out")]
    assert {(f["source"].split("/")[0], f["class"], bool(f["augmentations"])) for f in facts} == {
        ("turn_left", "turn_right", True),
        ("turn_right", "turn_left", True),
        ("give_way", "give_way", True),
        ("speed_50", "speed_50", False),
    }


def test_a_mosaic_keeps_flat_colours_and_measured_values():
    noise = np.random.default_rng(0).integers(60, 200, (23, 23, 3), np.uint8)
    for camera in (0.1, 0.9, 0.99):
        flat = np.full((23, 23, 3), (200, 90, 30), np.uint8)
        assert (through_mosaic(flat, camera) == flat).all()
        guess = through_mosaic(noise, camera)
        assert (guess[::2, ::2, 0] == noise[::2, ::2, 0]).all() and (guess[1::2, 1::2, 2] == noise[1::2, 1::2, 2]).all()
        assert (guess != noise).mean() > 0.5


def test_no_pose_mirrors_a_plate_or_loses_its_symbol(here):
    make_artwork()
    catalogue, rng = (
        Catalogue(Artwork(Path("artwork"), None).plates(80), ["across", "down"], 0),
        np.random.default_rng(0),
    )
    symbol = np.array([[20, 60, 60, 20], [20, 20, 60, 60], [1, 1, 1, 1]])
    for _ in range(2000):
        x, y, depth = catalogue.pose(0, 64, Shot.draw(rng), rng).pose @ symbol
        x, y = x / depth, y / depth
        assert min(*x, *y) >= 0 and max(*x, *y) <= 63
        assert x[1] - x[0] > abs(y[1] - y[0]) and y[3] - y[0] > abs(x[3] - x[0])


@pytest.mark.parametrize(
    ("given", "streams"),
    [
        ("artwork", {"rendered", "gan"}),
        ("photos", {"photos", "gan"}),
        ("artwork photos", {"rendered", "gan", "photos"}),
    ],
)
def test_the_country_recipe_takes_artwork_photos_or_both(cli, write, repository, read_samples, given, streams):
    make_artwork()
    make_photos()
    recipe = yaml.safe_load((repository / "recipes" / "country_signs.yaml").read_text())
    recipe["generators"]["gan"] |= {"steps": 2, "size": 32}
    recipe["generators"]["rendered"] |= {"size": 32}
    for entry in recipe["splits"]["train"]:
        entry["count"] = 40
    cli("build", write("r.yaml", yaml.safe_dump(recipe)), "--out", "out", *(f"--set={v}={v}" for v in given.split()))
    samples = read_samples("out")
    assert {sample["json"]["stream"] for sample in samples} == streams
    assert share_read_right(samples) > 0.95


@pytest.mark.parametrize("folder", ["lithuania_rule_book", "svg_artwork"])
def test_artwork_as_users_bring_it_renders(render, shared, folder):
    files = sorted(path for path in (shared / "signs" / folder).iterdir() if path.suffix in (".gif", ".jpg", ".svg"))
    for path in files[:: len(files) // 12]:
        Path("artwork", path.stem).mkdir(parents=True)
        Path("artwork", path.stem, path.name).write_bytes(path.read_bytes())
    assert classes_of(render()).keys() == {path.name for path in Path("artwork").iterdir()}

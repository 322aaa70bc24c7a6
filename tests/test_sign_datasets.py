import csv
import io
import shutil
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from synthgen.sources.table import read_table

HEADER = "Filename;Width;Height;Roi.X1;Roi.Y1;Roi.X2;Roi.Y2;ClassId\n"
STOP_TABLE = Path("data/Final_Training/Images/00014/GT-00014.csv")
TSRD_TABLE = Path("data/TSRD-Train Annotation/TsignRecgTrain4170Annotation.txt")


def photo(path, like=None):
    """100 wide and 80 high."""
    pixels = np.random.default_rng(zlib.crc32(str(like or path).encode())).integers(256, size=(80, 100, 3))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8)).save(path)
    return pixels


def class_folder(parent, label, tracks, numbers="100;80;8;6;92;74"):
    folder = Path(parent, f"{label:05d}")
    names = [f"{track:05d}_{frame:05d}.ppm" for track in tracks for frame in range(2)]
    folder.mkdir(parents=True)
    for name in names:
        photo(folder / name)
    (folder / f"GT-{label:05d}.csv").write_text(HEADER + "".join(f"{name};{numbers};{label}\n" for name in names))


@pytest.fixture
def gtsrb(write):
    for label in (1, 14):
        class_folder("data/Final_Training/Images", label, range(3))
    for name in ("00000.ppm", "00001.ppm"):
        photo(f"data/Final_Test/Images/{name}")
    write("data/Final_Test/Images/GT-final_test.test.csv", "Filename;Width\n00000.ppm;100\n00001.ppm;100\n")
    write("data/GT-final_test.csv", f"{HEADER}00000.ppm;100;80;8;6;92;74;14\n00001.ppm;100;80;8;6;92;74;1\n")


@pytest.fixture
def tsrd(write):
    rows = {"002_0001.png": 2, "002_1_0001.png": 2, "002_0002.png": 2, "055_0001.png": 55}
    for name in rows:
        photo(f"data/tsrd-train/{name}", like=name.replace("_1_", "_"))
    write(TSRD_TABLE, "".join(f"{name};100;80;20;22;80;62;{label};\n" for name, label in rows.items()))


@pytest.fixture
def build(write, cli, read_samples):
    """Each sample by its split and its file's folder and name, or the error."""

    def run(kind, options="", splits=("train",), code=0):
        entries = ", ".join(f"{split}: [{{from: signs}}]" for split in splits)
        source = f"signs: {{format: {kind}, path: data, {options}}}"
        write("r.yaml", f"name: demo\nsources: {{{source}}}\nsplits: {{{entries}}}\noutput: {{image: png}}")
        result = cli("build", "r.yaml", "--out", "out", code=code)
        if code:
            return result.err
        return {
            (split, "/".join(sample["json"]["source"].split("/")[-2:])): sample
            for split in splits
            for sample in read_samples("out", split)
        }

    return run


def labels(samples):
    return {key: sample["cls"] for key, sample in samples.items()}


def test_gtsrb_keeps_its_ids_and_its_own_splits(gtsrb, build):
    found = labels(build("gtsrb", splits=("train", "test")))
    assert Counter((split, file[:5], label) for (split, file), label in found.items() if split == "train") == {
        ("train", "00001", 1): 6,
        ("train", "00014", 14): 6,
    }
    assert {file: label for (split, file), label in found.items() if split == "test"} == {
        "Images/00000.ppm": 14,
        "Images/00001.ppm": 1,
    }


def test_an_official_test_set_never_reaches_training(gtsrb, build, caplog):
    assert len(build("gtsrb")) == 12
    assert "its own split 'test' is unused" in caplog.text
    found = build("gtsrb", "split: {train: 0.7, val: 0.3}", splits=("train", "val", "test"))
    assert Counter((split, file.startswith("Images")) for split, file in found) == {
        ("train", False): 8,
        ("val", False): 4,
        ("test", True): 2,
    }


def test_gtsrb_without_its_test_labels(gtsrb, build, caplog):
    Path("data/GT-final_test.csv").unlink()
    assert len(build("gtsrb")) == 12
    assert "Final_Test/Images is not read" in caplog.text
    assert "has no images for 'test'. Give the source a split" in build("gtsrb", splits=("train", "test"), code=2)


def test_belgiumts_is_read_whole_and_a_pole_stays_on_one_side(here, build):
    for label in (19, 22):
        class_folder("data/Training", label, range(10), numbers="80;100;6;8;74;92")
    class_folder("data/Training", 61, [])
    found = build("belgiumts", "split: {train: 0.7, test: 0.3}", splits=("train", "test"))
    assert Counter(split for split, _ in {(split, file[6:11]) for split, file in found}) == {"train": 7, "test": 3}
    for (_, file), sample in found.items():
        assert sample["cls"] == int(file[:5])
        assert np.array_equal(sample["png"], Image.open(f"data/Training/{file}"))


def test_tsrd_is_framed_like_gtsrb_and_its_copies_are_read_once(tsrd, build):
    found = build("tsrd", 'class_map: {2: speed_30, 55: no_entry, "*": null}')
    assert {file: sample["json"]["class"] for (_, file), sample in found.items()} == {
        "tsrd-train/002_0001.png": "speed_30",
        "tsrd-train/002_0002.png": "speed_30",
        "tsrd-train/055_0001.png": "no_entry",
    }
    whole = np.asarray(Image.open("data/tsrd-train/055_0001.png"))
    assert np.array_equal(found["train", "tsrd-train/055_0001.png"]["png"], whole[17:67, 14:86])


def test_tsrd_holds_out_an_image_that_is_in_both_of_its_splits(tsrd, write, build):
    photo("data/TSRD-Test/002_0001.png", like="002_0002.png")
    write("data/TSRD-Test Annotation/TsignRecgTest1994Annotation.txt", "002_0001.png;100;80;20;22;80;62;2;\n")
    assert labels(build("tsrd", splits=("train", "test"))) == {
        ("train", "tsrd-train/002_0001.png"): 2,
        ("train", "tsrd-train/055_0001.png"): 55,
        ("test", "TSRD-Test/002_0001.png"): 2,
    }


def test_tsrd_is_held_out_in_one_stretch(write, build):
    names = [f"004_{number:04d}.png" for number in range(20)]
    for name in names:
        photo(f"data/tsrd-train/{name}")
    write(TSRD_TABLE, "".join(f"{name};100;80;20;22;80;62;4;\n" for name in sorted(names, key=lambda n: n[::-1])))
    found = build("tsrd", "split: {train: 0.8, test: 0.2}", splits=("train", "test"))
    assert sorted(Path(file).name for split, file in found if split == "test") == names[:4]


@pytest.mark.parametrize(("kind", "table"), [("gtsrb", STOP_TABLE), ("tsrd", TSRD_TABLE)])
def test_a_table_saved_by_a_spreadsheet_gives_the_same_dataset(request, build, snapshot, kind, table):
    request.getfixturevalue(kind)
    build(kind)
    clean = snapshot("out")
    shutil.rmtree("out")
    text = table.read_text().replace(HEADER, HEADER.upper()).replace(";", ",").replace("\n", "\r\n,,,\r\n")
    table.write_bytes(f"\ufeffSigns of 2024,,,\r\n\r\n{text}".encode())
    build(kind)
    assert snapshot("out") == clean


@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("gtsrb", "ClassId", "Kind", "GT-00014.csv:1: expected a header with Filename, ClassId. ClassId is missing"),
        ("gtsrb", ";14\n", ";stop\n", "GT-00014.csv:2: ClassId should be a whole number, not 'stop'"),
        ("gtsrb", ";14\n", ";15\n", "GT-00014.csv:2: ClassId is 15, but this is the table of class 14"),
        ("gtsrb", ";14\n", "\n", "GT-00014.csv:2: expected 8 cells"),
        ("gtsrb", "00001_00000.ppm", "00009_00000.ppm", "GT-00014.csv:4: the image 00009_00000.ppm is missing"),
        ("gtsrb", "00001_00000.ppm", "00000_00000.ppm", "00014/00001_00000.ppm: no table lists this image"),
        ("tsrd", ";55;", ";58;", "Annotation.txt:4: ClassId is 58"),
        ("tsrd", "055_0001", "002_0001", "Annotation.txt:4: tsrd-train/002_0001.png has the class 55 here, but 2"),
        ("tsrd", "20;22;80", "80;22;20", "Annotation.txt:1: the box from (80, 22) to (20, 62)"),
        ("tsrd", "100;80", "90;80", "Annotation.txt:1: tsrd-train/002_0001.png is 100x80, not 90x80"),
    ],
)
def test_a_broken_table_is_refused_with_its_line(request, build, kind, old, new, message):
    request.getfixturevalue(kind)
    table = STOP_TABLE if kind == "gtsrb" else TSRD_TABLE
    table.write_text(table.read_text().replace(old, new, 1))
    assert message in build(kind, code=2)


def test_another_layout_is_refused(make_folders, build):
    make_folders("data")
    assert "no labels found. Expected TsignRecgTrain4170Annotation.txt" in build("tsrd", code=2)


@given(
    rows=st.lists(st.tuples(st.text('aé1 ;,"\t.', min_size=1).filter(lambda s: s == s.strip()), st.integers(0, 999))),
    separator=st.sampled_from(";,\t"),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    top=st.sampled_from([[], [["Signs, by file name; 2024"], []], [["", "", ""]]]),
    header=st.sampled_from([("file_name", "ClassId"), ("FILE NAME", " class id ")]),
    order=st.permutations(range(3)),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_any_way_of_saving_a_table_reads_the_same(
    tmp_path_factory, rows, separator, newline, quoting, top, header, order, encoding
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=newline, quoting=quoting)
    writer.writerows(top)
    for row in [header, *rows]:
        writer.writerows([[(*row, "note")[place] for place in order], ["", "", ""]])
    (path := tmp_path_factory.getbasetemp() / "table.csv").write_bytes(text.getvalue().encode(encoding))
    read = [(row.text("Filename"), row.whole("ClassId"), row.line) for row in read_table(path, ("Filename", "ClassId"))]
    assert read == [(*row, len(top) + 3 + 2 * index) for index, row in enumerate(rows)]


def test_the_superset_recipe_says_what_to_supply(cli, repository):
    error = cli("build", repository / "recipes/superset_signs.yaml", "--out", "out", code=2).err
    assert all(f"--set {name}=PATH" in error for name in ("gtsrb", "belgiumts", "tsrd"))


def test_the_superset_holds_out_whole_signs(cli, repository, shared, read_samples, read_index):
    recipe = shutil.copy(repository / "recipes/superset_signs.yaml", ".")
    text = Path(recipe).read_text().replace("copies: 10", "count: 10").replace("- {from: gan, count: 20000}", "")
    Path(recipe).write_text(text.partition("\narms:")[0])
    names = ("gtsrb", "belgiumts", "tsrd")
    cli("build", recipe, "--out", "out", *(word for n in names for word in ("--set", f"{n}={shared / 'signs' / n}")))
    train, test = ([s["json"] for s in read_samples("out", split)] for split in ("train", "test"))
    plain = [fact for fact in train + test if not fact["augment"]]
    assert Counter(fact["stream"] for fact in plain) == {"gtsrb": 1988, "belgiumts": 248, "tsrd": 113}
    assert {fact["class"] for fact in test} == set(read_index("out")["classes"])
    assert 0.18 < len(test) / len(plain) < 0.22

    def signs(facts):
        return {fact["source"] if fact["stream"] == "tsrd" else fact["source"].rpartition("_")[0] for fact in facts}

    assert not signs(train) & signs(test)

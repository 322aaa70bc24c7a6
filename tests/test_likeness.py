"""Which images count as copies, and which names imply a drive."""

import cv2
import pytest
from split_fixtures import degraded, scene

from synthgen.images import read_image
from synthgen.sources import neighbours
from synthgen.sources.layout import drive_of
from synthgen.sources.likeness import copies_between, copies_within, looks_of


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("00014/00003_00000.ppm", "14/00014_00003_00029.png", True),
        ("00014/00003_00000.ppm", "00015/00003_00000.ppm", False),
        ("0016E5_04380.png", "0016E5_08159.png", True),
        ("0006R0_f01230.png", "Seq05VD_f01230.png", False),
        ("bochum_000000_000313_leftImg8bit.png", "bochum_000000_000600_leftImg8bit.png", True),
        ("dash_frame_0001.jpg", "dash_frame_0950.jpg", True),
        ("monday/frame1.jpg", "friday/frame1.jpg", False),
        ("video3_0001.jpg", "video4_0001.jpg", False),
        ("x_drive_0001_sync/image_02/data/01.png", "x_drive_0001_sync/image_03/data/07.png", True),
    ],
)
def test_names_that_imply_a_drive(one, other, same):
    assert drive_of(one)
    assert (drive_of(one) == drive_of(other)) == same


@pytest.mark.parametrize("name", ["IMG_0001", "000123", "foggy-001", "2007_000032", "IMG_20240101_120000", "track_01"])
def test_a_counter_implies_no_drive(name):
    assert drive_of(f"photos/{name}.jpg") is None


def test_the_forest_finds_copies_in_a_set_too_large_to_compare_in_full(monkeypatch):
    monkeypatch.setattr(neighbours, "_LEAF", 16)
    looks = looks_of([*map(scene, range(300)), *(degraded(scene(number)) for number in range(100))])
    assert copies_within(looks) == [(number, 300 + number) for number in range(100)]


def test_different_signs_of_one_class_are_not_copies(shared):
    files = sorted((shared / "signs/gtsrb").glob("**/0000[12]/*.ppm"))
    looks = looks_of(map(read_image, files))
    assert {drive_of(files[one]) == drive_of(files[other]) for one, other in copies_within(looks)} == {True}
    enlarged = looks_of(cv2.resize(read_image(file)[1:], (96, 96)) for file in files[::10])
    assert len(copies_between(enlarged, looks)) >= 0.95 * len(enlarged)

"""A file that is passed on undecoded, or decoded without Pillow, is judged as Pillow would."""

import io

import numpy as np
import pytest
from output_fixtures import picture
from PIL import ExifTags, Image

from synthgen.images import opened, plain_pixels, read_image
from synthgen.sources.stored import as_copied, as_stored


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}])
def test_a_damaged_jpeg_enters_a_shard_only_if_it_decodes(options):
    Image.fromarray(picture(0, (40, 56))).save(file := io.BytesIO(), "JPEG", **options)
    rng, whole, outcomes = np.random.default_rng(0), file.getvalue(), set()
    assert as_stored("", "jpg", whole).blank.shape == as_copied("", whole).blank.shape == (40, 56, 3)
    for _ in range(500):
        start, lost = rng.integers(2, len(whole)), rng.choice([0, 1, 2, 50, len(whole)])
        content = whole[:start] + b"\xff" * rng.integers(2) + rng.bytes(rng.integers(3)) + whole[start + lost :]
        outcomes.add(is_stored := (stored := as_stored("", "jpg", content)) is not None)
        if is_stored:
            assert stored.content == content
            assert read_image("", content=content).shape == stored.blank.shape
        as_copied("", content)  # whatever it decides, it does not raise
    assert outcomes == {True, False}


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("place", ["<", ">", "xmp"])
def test_only_an_upright_jpeg_is_copied(place, orientation):
    exif = Image.Exif()
    exif.endian = place
    exif.update({ExifTags.Base.Make: "Camera", ExifTags.Base.Orientation: orientation})
    metadata = {"xmp": b'<x tiff:Orientation="%d"/>' % orientation} if place == "xmp" else {"exif": exif}
    Image.fromarray(picture(0)).save(file := io.BytesIO(), "JPEG", **metadata)
    assert (as_copied("", file.getvalue()) is not None) == (orientation == 1)
    assert read_image("", content=file.getvalue()).shape[:2] == picture(0).shape[:2][:: 1 if orientation < 5 else -1]


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *(("JPEG", "RGB", {"subsampling": subsampling}) for subsampling in range(3)),
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "RGB", {"keep_rgb": True}),
        ("JPEG", "L", {}),
        ("PNG", "RGB", {}),
        ("PNG", "L", {}),
        ("PNG", "I;16", {}),
        ("PPM", "RGB", {}),
    ],
)
def test_plain_pixels_are_pillow_s_even_after_damage(kind, mode, options):
    Image.fromarray(picture(0, (37, 51))).convert(mode).save(file := io.BytesIO(), kind, **options)
    rng, whole = np.random.default_rng(0), file.getvalue()
    assert plain_pixels(whole, as_stored=True) is not None and plain_pixels(whole[:-20], as_stored=True) is None
    for content in (whole, *(whole[:at] + rng.bytes(1) + whole[at + 1 :] for at in rng.integers(len(whole), size=200))):
        if (pixels := plain_pixels(content, as_stored=True)) is not None:
            with opened("", content) as image:
                assert np.array_equal(pixels, image)


def test_a_png_is_turned_by_exif_data_after_its_pixels():
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 3
    Image.fromarray(picture(0)).save(file := io.BytesIO(), "PNG", exif=exif)
    png = file.getvalue()
    start, end = png.index(b"eXIf") - 4, png.index(b"IDAT") - 4
    late = png[:start] + png[end:-12] + png[start:end] + png[-12:]
    assert np.array_equal(read_image("", content=late), picture(0)[::-1, ::-1]) and as_copied("", late) is None

"""A JPEG that is passed on without being decoded is judged as decoding it would."""

import io

import numpy as np
import pytest
from output_fixtures import picture
from PIL import ExifTags, Image

from synthgen.images import read_image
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

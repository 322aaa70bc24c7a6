"""What synthgen encodes, Pillow and OpenCV read back."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image

from synthgen.encoding import encode_image, encode_map
from synthgen.errors import InputError
from synthgen.sample import IGNORE, Sample, relabelled_mask
from synthgen.store.further import decode_floats


def maps(dtype):
    rng = np.random.default_rng(0)
    for _ in range(60):
        values = rng.integers(0, np.iinfo(dtype).max, rng.integers(1, 9, 2), dtype, endpoint=True)
        values = values.repeat(rng.integers(1, 20), axis=1)
        yield from (values, values.T, values[::-1, ::2])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_maps_come_back_unchanged(dtype):
    for values in maps(dtype):
        content = encode_map(values)
        Image.open(io.BytesIO(content)).verify()
        for read in (np.array(Image.open(io.BytesIO(content))), cv2.imdecode(np.frombuffer(content, np.uint8), -1)):
            assert (read.dtype, read.tolist()) == (dtype, values.tolist())


def test_a_palette_colours_a_map_and_keeps_its_ids():
    image = Image.open(io.BytesIO(encode_map(np.array([[1, 0]], np.uint8), bytes(range(6)))))
    assert np.array(image).tolist() == [[1, 0]]
    assert np.array(image.convert("RGB")).tolist() == [[[3, 4, 5], [0, 1, 2]]]


@pytest.mark.parametrize("shape", [",,", "(True, 4)", "('x', 4)", "(4, 4"])
def test_a_damaged_npy_header_is_a_plain_refusal(shape):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}".encode()
    with pytest.raises(ValueError, match="two-dimensional array"):
        decode_floats(b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + bytes(64))


@pytest.mark.parametrize(("quality", "subsampling"), [(30, "4:2:0"), (95, "4:2:0"), (96, "4:4:4")])
def test_images_lose_no_more_than_in_pillow(quality, subsampling):
    image = np.random.default_rng(0).integers(0, 256, (37, 102, 3), np.uint8)[:, ::2]
    assert np.array_equal(Image.open(io.BytesIO(encode_image(image, "png", quality))), image)
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=quality, subsampling=subsampling)
    assert np.array_equal(Image.open(io.BytesIO(encode_image(image, "jpg", quality))), Image.open(file))


def test_a_side_too_long_for_jpeg_is_refused():
    assert Image.open(io.BytesIO(encode_image(np.zeros((1, 65_500, 3), np.uint8), "jpg"))).width == 65_500
    with pytest.raises(InputError, match="65,501 pixels a side"):
        encode_image(np.zeros((1, 65_501, 3), np.uint8), "jpg")


def test_a_mask_shows_and_relabels_every_value_in_it():
    for mask in maps(np.uint8):
        assert Sample(mask, mask=mask).shown() == set(mask.ravel().tolist()) - {IGNORE}
        assert np.array_equal(relabelled_mask(mask, [None, *range(199)]), np.where(mask < 200, mask - 1, IGNORE))

"""Samples to the members of a WebDataset tar."""

import hashlib
import itertools
import tarfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson

from synthgen.encoding import encode_image, encode_map
from synthgen.sample import Sample
from synthgen.store.further import CODECS
from synthgen.store.members import FURTHER

Facts = Mapping[str, Any]
Members = Sequence[tuple[bytes, bytes]]  # (extension, content)

_BLOCK = 512
_TEMPLATE = tarfile.TarInfo().tobuf(tarfile.USTAR_FORMAT)  # no owner, and no time
_OWNER, _TIME, _TAIL = _TEMPLATE[100:124], _TEMPLATE[136:148], _TEMPLATE[156:]
_FIXED_SUM = sum(_OWNER + _TIME + b" " * 8 + _TAIL)


def encode(samples: Sequence[Sample], facts: Iterable[Facts], image_format: str, quality: int) -> list[Members]:
    """All images first: taking turns with the masks' coder makes both a tenth slower."""
    images = [sample.encoded or encode_image(sample.image, image_format, quality) for sample in samples]
    return [_members(*each, image_format, quality) for each in zip(samples, images, facts, strict=True)]


def _members(sample: Sample, image: bytes, facts: Facts, image_format: str, quality: int) -> Members:
    members = [(image_format.encode(), image), (b"json", orjson.dumps(facts, option=orjson.OPT_SERIALIZE_NUMPY))]
    if sample.label is not None:
        members.append((b"cls", b"%d" % sample.label))
    if sample.mask is not None:
        members.append((b"mask.png", encode_map(sample.mask)))
    if sample.objects is not None and sample.objects.instances is not None:
        members.append((b"instances.png", encode_map(sample.objects.instances)))
    for label in FURTHER:
        if (value := getattr(sample, label)) is not None:
            names = [name.format(image_format).encode() for name in FURTHER[label].extensions]
            members += zip(names, CODECS[label].encode(value, image_format, quality), strict=True)
    return members


def tar_record(key: bytes, members: Members) -> bytes:
    """One sample as tar blocks. tarfile takes longer to format these headers than JPEG takes to encode a sign."""
    blocks = []
    for extension, content in members:
        name, size = b"%s.%s" % (key, extension), b"%011o\0" % len(content)
        header_sum = b"%06o\0 " % (_FIXED_SUM + sum(name) + sum(size))
        blocks += [
            name.ljust(100, b"\0"),
            _OWNER,
            size,
            _TIME,
            header_sum,
            _TAIL,
            content,
            bytes(-len(content) % _BLOCK),
        ]
    return b"".join(blocks)


def write_shard(path: Path, records: Iterable[bytes]) -> str:
    """Write the tar and return its SHA-256."""
    sha = hashlib.sha256()
    with path.open("wb", buffering=1 << 16) as file:
        for record in itertools.chain(records, [bytes(2 * _BLOCK)]):
            sha.update(record)
            file.write(record)
    return sha.hexdigest()

"""COCO's JSON as typed values. Annotations stay slices of the file until their image's turn, which bounds memory."""

import re
from contextlib import suppress
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct

from synthgen.errors import InputError
from synthgen.sample import ATTRIBUTES
from synthgen.sources.objects.shapes import Shape
from synthgen.sources.typed_json import Real

Id = int | float | str
Side = Annotated[int, Meta(ge=1, le=65535)]
Decoded = TypeVar("Decoded")

_ATTRIBUTE_TYPES: dict[type, Any] = {bool: bool, str: str, float: Real, tuple: tuple[Real, Real, Real]}
_ATTRIBUTE_TYPES[int] = Annotated[int, Meta(gt=-(2**31), lt=2**31)]
_HAS_NUMBERS = re.compile(rb"\d").search


class Image(Struct, gc=False):
    id: Id
    file_name: str
    width: Real | None = None
    height: Real | None = None


class Category(Struct):
    id: Id
    name: str | int


class Document(Struct):
    images: list[Image]
    categories: list[Category] = []
    annotations: list[Raw] | None = None


class _Owner(Struct, gc=False):
    image_id: Id


class Annotation(Struct, gc=False):
    id: Id | None = None
    category_id: Id | None = None
    bbox: list[float] | None = None
    segmentation: Raw = Raw()
    keypoints: Raw = Raw()
    iscrowd: bool | float | None = None
    score: Real | None = None
    attributes: Any = None  # CVAT's and Datumaro's
    file_name: str = ""
    segments_info: "list[Annotation] | None" = None

    def shape(self) -> bytes:
        return bytes(self.segmentation) if _HAS_NUMBERS(memoryview(self.segmentation)) else b""

    def facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = {"crowd": True} if self.iscrowd else {}
        if self.score is not None:
            facts["score"] = self.score
        if isinstance(self.attributes, dict):
            for name in self.attributes.keys() & ATTRIBUTES.keys():
                kind = _ATTRIBUTE_TYPES[type(ATTRIBUTES[name].unknown)]
                with suppress(msgspec.ValidationError):  # someone else's attribute of the same name
                    facts[name] = msgspec.convert(self.attributes[name], kind, strict=False)
        return dict(sorted(facts.items()))


class _Runs(Struct):
    counts: list[int] | Annotated[str, Meta(pattern="^[0-o]*[0-O]$")]
    size: tuple[Side, Side]


_OWNER = msgspec.json.Decoder(_Owner)
_ANNOTATION = msgspec.json.Decoder(Annotation, strict=False)
_SHAPE: "msgspec.json.Decoder[list[list[float] | float] | _Runs]" = msgspec.json.Decoder(
    list[list[float] | float] | _Runs
)


def key(id_: Id | None) -> str:
    """3, "3" and, from a table, 3.0 are one id."""
    return str(int(id_) if isinstance(id_, float) and id_.is_integer() else id_)


def category_names(document: Document, path: str) -> dict[str, str]:
    names: dict[str, str] = {}
    for category in document.categories:
        name = str(category.name) or key(category.id)
        if (first := names.setdefault(key(category.id), name)) != name:
            raise InputError(f"{path}: the category id {category.id} is both '{first}' and '{name}'.")
    return names


def image_id(raw: Raw, path: str) -> str:
    return key(_decode(_OWNER, raw, path).image_id)


def annotation(raw: Raw, path: str) -> Annotation:
    return _decode(_ANNOTATION, raw, path)


def shape(text: bytes, where: str) -> Shape | None:
    if not text:
        return None
    decoded = _decode(_SHAPE, text, where)
    if isinstance(decoded, _Runs):
        return {"counts": decoded.counts, "size": list(decoded.size)}
    loose = [value for value in decoded if isinstance(value, float)]  # some tools leave out the outer list
    polygons = [loose, *(value for value in decoded if isinstance(value, list))]
    if any(len(polygon) % 2 for polygon in polygons):
        raise InputError(f"{where}: a polygon has an x without its y.")
    return [polygon for polygon in polygons if len(polygon) >= 6] or None


def _decode(decoder: "msgspec.json.Decoder[Decoded]", raw: Raw | bytes, where: str) -> Decoded:
    try:
        return decoder.decode(raw)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        start = " ".join(bytes(raw)[:200].decode(errors="replace").split())
        raise InputError(f"{where}: {error}, in {start:.80}") from None

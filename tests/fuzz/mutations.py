"""Edits that know a file's structure. The fuzzer's bytes choose among them, so most inputs get past the first check."""

import gzip
import io
import json
import re
import tarfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import PurePosixPath

import numpy as np
from PIL import Image

FOLDER, BROKEN_LINK = b"<a folder>", b"<a broken link>"  # contents that stand for other things in a file's place

NUMBERS = [0, 1, -1, 2, 7, 255, 256, 65535, 65536, 99_999, 2**31, 2**63, 10**30, 0.5, 1e-9, -0.0, 1e8, 3e38, 1e300]
VALUES = [
    *NUMBERS,
    None,
    True,
    "",
    " ",
    "x",
    "3",
    "é",
    "\0",
    "\ud800",
    "../x",
    "*",
    [],
    [[]],
    [1],
    [None],
    {},
    {"a": 1},
]
WORDS = [
    *map(json.dumps, VALUES),
    *("", "nan", "inf", ".inf", ".nan", "1e999", "1,5", "1.000", "0x10", "1_0", "²", "٣", "9" * 5000, "x" * 300),
    *(
        "${x}",
        '"${source}"',
        "*a",
        "&a",
        "<<",
        "!!binary x",
        "~",
        "background",
        "DontCare",
        "test",
        "a b",
        "(a{9}){1e9}",
    ),
]
MARKS = [*" \t\n\r,;:|\"'#[]{}<>&%$\\.-=*?\0\x0c\x85\xa0\u2028\ufeff"]
_TOKEN = re.compile(r'"[^"\n]*"|[\w.+-]+')


def mutated(files, choose):
    """With one edit. `choose(n)` gives a number below n."""
    files = dict(files)
    name = pick(list(files), choose)
    match choose(24):
        case 0 if len(files) > 1:
            del files[name]
        case 1:
            files[name] = pick([b"", FOLDER, BROKEN_LINK, b"\xff\xfe{\0", *files.values()], choose)
        case 2:
            files[_renamed(name, choose)] = files.pop(name) if choose(2) else files[name]
        case 3:
            files[name] = _bytes(files[name], choose)
        case _:
            edit = _BY_SUFFIX.get(PurePosixPath(name).suffix, _text)
            try:
                files[name] = edit(files[name], choose)
            except Exception:  # an earlier edit has destroyed its structure
                files[name] = _bytes(files[name], choose)
    return files


def pick(choices, choose):
    return choices[choose(len(choices))]


def _renamed(name, choose):
    path = PurePosixPath(name)
    stems = ("²", "0", "a.b", "train", path.stem.upper(), f"{path.stem} (1)")
    suffixes = (path.suffix.upper(), ".jpg", ".png", ".txt", ".json")
    names = [*(stem + path.suffix for stem in stems), *(path.stem + suffix for suffix in suffixes), f"val/{path.name}"]
    return pick([*(str(path.parent / new) for new in names), path.name, f"{path.parent}/x/{path.name}"], choose)


def _bytes(content, choose):
    at = choose(len(content) + 1)
    insert = pick([bytes([choose(256)]), b"\xff" * 4, b"\0" * 4, b"\x7f\x80"], choose)
    return pick([content[:at], *(content[:at] + insert + content[at + cut :] for cut in (0, len(insert)))], choose)


def _text(content, choose):
    text = content.decode()
    lines, tokens = text.splitlines(keepends=True), list(_TOKEN.finditer(text))
    row, (start, end) = choose(len(lines)), pick(tokens, choose).span()
    match choose(12):
        case 0:
            lines[row : row + 1] = pick([[], [lines[row]] * 2, ["\n", lines[row]], [pick(lines, choose)]], choose)
            return "".join(lines).encode()
        case 1 | 2:
            start = end = choose(len(text) + 1)
            new = pick(MARKS, choose) * pick([1, 1, 1, 2, 40, 20_000], choose)
        case 3:
            return text.replace(pick(" ,;\n.", choose), pick(MARKS, choose)).encode()
        case 4:
            new = text[start : end + 1] * pick([2, 3, 40, 5000], choose) + text[start:end]
        case 5 | 6:
            new = pick(tokens, choose)[0]
        case _:
            new = pick(WORDS, choose)
    return (text[:start] + new + text[end:]).encode()


def _places(node):
    """Each container with each of its keys."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from _places(node[key])


def _json(content, choose):
    if not choose(8):
        return _text(content, choose)
    places = list(_places(top := [json.loads(content)]))
    (parent, key), (other, other_key) = pick(places, choose), pick(places, choose)
    match choose(8):
        case 0 if parent is not top:
            del parent[key]
        case 1:
            parent[key] = json.loads(json.dumps(other[other_key]))
        case 2 if isinstance(parent, list):
            parent.append(parent[key])
        case 2:
            parent[str(pick([*VALUES, other_key], choose))] = parent.pop(key)
        case _:
            parent[key] = pick(VALUES, choose)
    return json.dumps(top[0]).encode()


def _yaml(content, choose):
    return (_json if content.startswith(b"{") else _text)(content, choose)


def picture(pixels, kind="PNG", mode=None, **options):
    image = Image.fromarray(pixels)
    (image.convert(mode) if mode else image).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def _with_checksums(png):
    """A decoder that checks them would otherwise refuse every edit unread."""
    png, start = bytearray(png), 8
    while (end := start + 8 + int.from_bytes(png[start : start + 4])) + 4 <= len(png):
        png[end : end + 4], start = zlib.crc32(png[start + 4 : end]).to_bytes(4), end + 4
    return bytes(png)


def _image(content, choose):
    if not choose(3):
        content = _bytes(content, choose)
        return _with_checksums(content) if content.startswith(b"\x89PNG") else content
    image = Image.open(io.BytesIO(content))
    pixels, kind = np.array(image), image.format
    match choose(6):
        case 0:
            return picture(pick([pixels[:1, :1], pixels[1:], pixels.swapaxes(0, 1), pixels * 0], choose), kind)
        case 1:
            return picture(pixels, kind, pick(["1", "L", "LA", "P", "RGB", "RGBA", "I;16"], choose))
        case 2:
            return picture(pixels, pick(["TIFF", "GIF", "BMP"], choose), pick(["P", "PA", "I", "F", "CMYK"], choose))
        case 3:
            (exif := Image.Exif())[0x112] = choose(10)
            return picture(pixels.swapaxes(0, 1) if choose(2) else pixels, kind, exif=exif)
    pixels = pixels.astype(pick([pixels.dtype, np.uint16, np.int32], choose)) if pixels.ndim == 2 else pixels
    pixels.flat[choose(pixels.size)] = np.array(pick([1, 3, 34, 254, 255, 300, 26_001, 65535, -1], choose))
    return picture(pixels, "TIFF" if pixels.dtype == np.int32 else kind)


def _floats(content, choose):
    values = np.frombuffer(content, "<f4").copy()
    values[choose(len(values))] = pick([np.nan, np.inf, 3e38, -1, 0], choose)
    return values.tobytes()


def _npy(content, choose):
    header, _, values = content.partition(b"\n")
    if choose(2):
        return header + b"\n" + _floats(values, choose)
    edited = header[:10] + _text(header[10:], choose)
    return edited[: len(header)].ljust(len(header)) + b"\n" + values


def tar_of(members, edit=lambda info: None):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as tar:
        for name, content in members.items():
            (info := tarfile.TarInfo(name)).size = len(content)
            edit(info)
            file.write(info.tobuf(tar.format) + content + bytes(-len(content) % tarfile.BLOCKSIZE))
    return file.getvalue()


def _tar(content, choose):
    with tarfile.open(fileobj=io.BytesIO(content)) as tar:
        members = {info.name: tar.extractfile(info).read() for info in tar}
    if choose(4):
        return tar_of(mutated(members, choose))
    chosen = pick(list(members), choose)
    names = [
        "",
        ".",
        "../x",
        "a/../../x",
        "x" * 300,
        "\udcff",
        "a\\b",
        chosen.partition("/")[0],
        f"{chosen}/x",
        *members,
    ]
    changes = {
        "name": names,
        "linkname": names,
        "type": [bytes([kind]) for kind in b"0123567xgLKS"],
        "size": [0, -1, -512, 513, 2**31, 2**62],
        "pax_headers": [{"size": "x"}, {"path": "\0"}, {"GNU.sparse.map": "x"}, {"GNU.sparse.size": str(2**40)}],
    }

    def edit(info):
        for field in (pick(list(changes), choose), "linkname") if info.name == chosen else ():
            setattr(info, field, pick(changes[field], choose))

    return tar_of(members, edit)


def zip_of(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def _zip(content, choose):
    if choose(2):  # in the list of members, which is what a reader goes by
        at = pick([found.start() for found in re.finditer(rb"PK[\1\5]", content)], choose) + choose(50)
        return content[:at] + bytes([pick([0, 1, 8, 12, 14, 0xA1, 255], choose)]) + content[at + 1 :]
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with suppress(IndexError):
        members[["../x", "a\\..\\..\\x", "x" * 300, "é/", "."][choose(12)]] = b"x"
    return zip_of(mutated(members, choose), pick([0, 8, 12, 14], choose))


_BY_SUFFIX = {
    ".json": _json,
    ".yaml": _yaml,
    ".bin": _floats,
    ".mat": _bytes,
    ".npy": _npy,
    ".tar": _tar,
    ".tgz": lambda content, choose: gzip.compress(_tar(gzip.decompress(content), choose), mtime=0),
    ".zip": _zip,
    **dict.fromkeys((".png", ".jpg", ".ppm"), _image),
}

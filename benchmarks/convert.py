"""Time `synthgen export`, on a source and after `synthgen build`, against `datum convert`. They take turns.

    python benchmarks/convert.py DATA DATUM [--rounds N] [--copies N]

DATA holds formats/tinycoco and formats/dawn_fog. DATUM is Datumaro's command, from an environment of its own
(`pip install 'datumaro[cli]'`; written for 1.13.12, which has no telemetry). Every side is told
the source's format, and writes every image and box and no mask. The larger sets repeat the images under new names, as
distinct files.

Everything is written under TMPDIR. Datumaro rewrites a VOC file once for each box, which some disks make it wait for;
a TMPDIR in memory leaves the disk out.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from speed import measure, summary

_DATUMARO_READS = {"coco": "coco_instances", "voc": "voc_detection"}
_DATUMARO_WRITES = {"coco": "coco_instances", "voc": "voc_detection", "yolo": "yolo_ultralytics"}


def save(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def distinct(image: Path, copy: int) -> bytes:
    """The JPEG with a comment after its first segment."""
    content = image.read_bytes()
    end = 4 + int.from_bytes(content[4:6])
    return content[:end] + b"\xff\xfe\x00\x08%06d" % copy + content[end:] if copy else content


def coco_copies(source: Path, target: Path, copies: int) -> None:
    for split in ("train", "val"):
        document = json.loads((source / f"annotations/instances_{split}2017.json").read_bytes())
        images, annotations = [], []
        for copy in range(copies):
            for image in document["images"]:
                name, original = f"{copy}_{image['file_name']}", source / f"images/{split}2017" / image["file_name"]
                save(target / "images" / split / name, distinct(original, copy))
                images.append(image | {"id": image["id"] * copies + copy, "file_name": name})
            for annotation in document["annotations"]:
                annotations.append(annotation | {key: annotation[key] * copies + copy for key in ("id", "image_id")})
        document |= {"images": images, "annotations": annotations}
        save(target / f"annotations/instances_{split}.json", json.dumps(document).encode())


def voc_copies(source: Path, target: Path, copies: int) -> None:
    """DAWN in the standard layout, which Datumaro needs."""
    keys, classes = [], set()
    for path in sorted(source.glob("Fog_PASCAL_VOC/*.xml")):
        annotation = ElementTree.fromstring(path.read_bytes())
        classes.update(name.text for name in annotation.iterfind("object/name"))
        for copy in range(copies):
            keys.append(key := f"{copy}_{path.stem}")
            next(annotation.iter("filename")).text = f"{key}.jpg"
            save(target / f"Annotations/{key}.xml", ElementTree.tostring(annotation))
            save(target / f"JPEGImages/{key}.jpg", distinct(source / f"{path.stem}.jpg", copy))
    save(target / "ImageSets/Main/train.txt", "".join(f"{key}\n" for key in keys).encode())
    save(target / "labelmap.txt", "".join(f"{name}:::\n" for name in sorted(map(str, classes))).encode())


def commands(datum: Path, source: Path, kind: str, to: str) -> list[list[str]]:
    """Datumaro's, the direct one and the one in two steps, in which OUT stands for a fresh folder."""
    splits = {split: [{"from": "source"}] for split in (("train", "val") if kind == "coco" else ("train",))}
    recipe = {"name": "timed", "sources": {"source": {"format": kind, "path": str(source)}}, "splits": splits}
    (path := source.with_suffix(".yaml")).write_text(json.dumps(recipe))
    synthgen = str(Path(sys.executable).with_name("synthgen"))
    script = f'"$0" build "$1" --out "$2.shards" && "$0" export "$2.shards" --to {to} --out "$2"'
    formats = ["-if", _DATUMARO_READS[kind], "-f", _DATUMARO_WRITES[to]]
    return [
        [str(datum), "convert", "-i", str(source), *formats, "-o", "OUT", "--", "--save-media"],
        [synthgen, "export", str(source), "--format", kind, "--read", "boxes", "--to", to, "--out", "OUT"],
        ["sh", "-c", script, synthgen, str(path), "OUT"],
    ]


def written(command: list[str], to: str) -> tuple[int, int, int]:
    """The images, boxes and masks that a command wrote, from an untimed run that also warms the caches."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        subprocess.run([str(out) if word == "OUT" else word for word in command], check=True, capture_output=True)
        if to == "coco":
            boxes = sum(len(json.loads(path.read_bytes())["annotations"]) for path in out.glob("annotations/*.json"))
        elif to == "voc":
            boxes = sum(path.read_bytes().count(b"<object>") for path in out.rglob("*.xml"))
        else:
            boxes = sum(len(path.read_bytes().splitlines()) for path in out.glob("labels/*/*.txt"))
        return len(list(out.rglob("*.jpg"))), boxes, len(list(out.rglob("*.png")))


def compare(title: str, rivals: list[list[str]], to: str, rounds: int) -> None:
    counts = [written(command, to) for command in rivals]
    if len({(images, masks) for images, _, masks in counts}) > 1:
        raise SystemExit(f"{title}: the sides did different work. Their images, boxes and masks: {counts}.")
    turns = [[measure(command) for command in rivals] for _ in range(rounds)]
    peer, *own = (list(runs) for runs in zip(*turns, strict=True))
    boxes = " / ".join(dict.fromkeys(f"{boxes:,}" for _, boxes, _ in counts))  # Datumaro's first, if they differ
    cells = [title, f"{counts[0][0]:,}", boxes, summary(peer)]
    for runs in own:
        ratio = statistics.median(run.seconds for run in peer) / statistics.median(run.seconds for run in runs)
        cells += [summary(runs), f"{ratio:.1f}x"]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("datum", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--copies", type=int, default=10, help="of each image, in the larger sets")
    arguments = parser.parse_args()
    # Neither side should compile its modules in a timed run, however it was installed.
    bytecode = tempfile.TemporaryDirectory()
    os.environ["PYTHONPYCACHEPREFIX"] = bytecode.name
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    cases = [("coco", "tinycoco", coco_copies, ("voc", "yolo")), ("voc", "dawn_fog", voc_copies, ("coco",))]
    print("| Conversion | Images | Boxes | Datumaro | Direct | Speed | Two steps | Speed |")
    print("|---" * 8 + "|")
    for kind, folder, make, targets in cases:
        for copies in sorted({1, arguments.copies}):
            with tempfile.TemporaryDirectory() as scratch:
                make(arguments.data / "formats" / folder, source := Path(scratch, "source"), copies)
                for to in targets:
                    compare(f"{kind} to {to}", commands(arguments.datum, source, kind, to), to, arguments.rounds)


if __name__ == "__main__":
    main()

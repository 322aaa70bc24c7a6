"""Time and memory to index large sources with boxes, each in a process of its own. Needs Linux.

    python benchmarks/index_scale.py [--images N]

The data is synthetic. Images and label files are hard links to a few small ones, so the figures leave out the time
that checksums of real photos take. The COCO files have about 1 kB an image: 500 MB for 500,000 images.
"""

import argparse
import io
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import orjson
from PIL import Image

_LINKS = 50_000  # to one file; ext4 allows 65,000
_OPEN = """
import re, sys, time
from pathlib import Path
from synthgen.registry import FORMATS
kind, folder, read = sys.argv[1:]
options = FORMATS[kind].model_validate({"path": folder, "read": [read]}, context={"folder": Path()})
stream = options.open(None)
size, _ = stream.size, stream.digest  # a build needs the digest, which reads every file
peak = int(re.search(r"VmHWM:.*?([0-9]+)", Path("/proc/self/status").read_text())[1])  # ru_maxrss is inherited
print(f"{size:,} | {time.process_time():.1f} s | {peak * 1024 / 1e6:,.0f} MB")
"""
_VOC_OBJECT = (
    "<object><name>car</name><bndbox><xmin>2</xmin><ymin>2</ymin><xmax>9</xmax><ymax>9</ymax></bndbox></object>"
)
_POLYGON = [round(1 + number * 0.37, 2) for number in range(66)]


def link_all(folder: Path, suffix: str, content: bytes, count: int) -> None:
    folder.mkdir()
    for number in range(count):
        if number % _LINKS:
            os.link(f"{folder}/{number - number % _LINKS}{suffix}", f"{folder}/{number}{suffix}")
        else:
            (folder / f"{number}{suffix}").write_bytes(content)


def write_coco(path: Path, count: int, each: int, more: dict[str, object]) -> None:
    def items(make: Callable[[int], object], total: int) -> bytes:
        return orjson.dumps([make(number) for number in range(total)])

    box = {"category_id": 1, "bbox": [1.25, 2.25, 20.25, 20.25], "area": 410.06, "iscrowd": 0, **more}
    with path.open("wb") as file:
        file.write(b'{"categories": [{"id": 1, "name": "car"}], "images": ')
        file.write(items(lambda n: {"id": n, "file_name": f"{n}.jpg", "width": 32, "height": 32}, count))
        file.write(b', "annotations": ')
        file.write(items(lambda n: {"id": n, "image_id": n % count, **box}, count * each) + b"}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=int, default=500_000)
    count = parser.parse_args().images
    print("| Source | Images | CPU time | Peak memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        root, picture = Path(scratch), io.BytesIO()

        def report(title: str, kind: str, read: str = "boxes") -> None:
            figures = subprocess.check_output([sys.executable, "-c", _OPEN, kind, scratch, read], text=True)
            print(f"| {title} | {figures.strip()} |", flush=True)

        Image.new("RGB", (32, 32)).save(picture, "JPEG")
        link_all(root / "images", ".jpg", picture.getvalue(), count)
        for title, each, read in (("2 polygons", 2, "instances"), ("9 boxes", 9, "boxes")):
            write_coco(path := root / "a.json", count, each, {"segmentation": [_POLYGON]} if each == 2 else {})
            report(f"COCO, {path.stat().st_size / 1e6:.0f} MB, {title} an image", "coco", read)
        link_all(root / "labels", ".txt", b"0 0.5 0.5 0.25 0.25\n" * 3, count)
        report("YOLO, 3 boxes an image", "yolo")
        (root / "labels").rename(root / ".labels")
        link_all(root / "Annotations", ".xml", f"<annotation>{_VOC_OBJECT * 3}</annotation>".encode(), count)
        report("VOC, 3 boxes an image", "voc")


if __name__ == "__main__":
    main()

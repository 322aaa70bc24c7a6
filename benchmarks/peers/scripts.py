"""Short scripts that do a command's main work: `python scripts.py NAME PATH...`. Each imports only what it needs."""

import io
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Image = Any  # an array; importing NumPy to name it would slow the scripts that need none


def _images(folder: Path, side: tuple[int, int] | None = None, most: int | None = None) -> Iterator[Image]:
    """OpenCV decodes on every core."""
    import cv2

    def read(file: Path) -> Image:
        image = cv2.imread(str(file))
        return cv2.resize(image, side, interpolation=cv2.INTER_AREA) if side else image

    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(read, sorted(file for file in folder.rglob("*") if file.suffix in (".jpg", ".png"))[:most])


def _sheet(images: list[Image], name: str) -> None:
    import cv2

    cv2.imwrite(name, cv2.vconcat(images))


def _network(folder: Path, **options: Any) -> Any:
    import timm

    weights = {"file": folder / "model.safetensors", "num_classes": 10}
    return timm.create_model("resnet18", True, num_classes=10, pretrained_cfg_overlay=weights, **options)


def _tensor(images: list[Image]) -> Any:
    import numpy as np
    import torch

    return torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2) / 255


def command_line() -> None:
    import typer

    (app := typer.Typer()).command()(command_line)
    app(["--help"])


def check(recipe: Path, schema: Path) -> None:
    import json

    import jsonschema
    import yaml

    jsonschema.Draft202012Validator(json.loads(schema.read_text())).validate(yaml.safe_load(recipe.read_text()))


def schema() -> None:
    import pydantic

    print(pydantic.create_model("Recipe", name=(str, ...)).model_json_schema())


def decode(folder: Path) -> None:
    from collections import Counter

    print(Counter(image.shape for image in _images(folder)))


def preview(folder: Path) -> None:
    _sheet(list(_images(folder / "images", (480, 240), 12)), "sheet.png")


def shards(folder: Path) -> None:
    """Copies each image and its mask, unread."""
    import tarfile

    with tarfile.open("train-000000.tar", "w", format=tarfile.USTAR_FORMAT) as tar:
        for image in sorted(folder.glob("*/*.jpg")):
            tar.add(image, image.name)
            if (mask := folder / "masks" / f"{image.stem}.png").exists():
                tar.add(mask, f"{image.stem}.mask.png")
            else:
                (label := tarfile.TarInfo(f"{image.stem}.cls")).size = len(name := image.parent.name.encode())
                tar.addfile(label, io.BytesIO(name))


def _members(shard: Path) -> Iterator[tuple[str, bytes]]:
    import tarfile

    with tarfile.open(shard) as tar:
        yield from ((member.name, file.read()) for member in tar if (file := tar.extractfile(member)))


def _decoded(content: bytes) -> Image:
    import cv2
    import numpy as np

    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)


def verify(dataset: Path) -> None:
    import hashlib
    import json

    def read(shard: Path) -> None:
        print(hashlib.sha256(shard.read_bytes()).hexdigest())
        for name, content in _members(shard):
            _decoded(content) if name.endswith((".jpg", ".png")) else json.loads(content)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(read, dataset.glob("*.tar")))


def report(dataset: Path) -> None:
    import base64

    import cv2

    def thumbnail(content: bytes) -> bytes:
        image = cv2.resize(_decoded(content), (480, 240), interpolation=cv2.INTER_AREA)
        return b'<img src="data:image/jpeg;base64,%s">' % base64.b64encode(cv2.imencode(".jpg", image)[1])

    images = [content for shard in dataset.glob("*.tar") for name, content in _members(shard) if ".jpg" in name]
    with ThreadPoolExecutor(2) as pool:
        Path("report.html").write_bytes(b"".join(pool.map(thumbnail, images)))


def clustered(folder: Path, network: Path) -> list[tuple[int, Image]]:
    """By the statistics of the first feature maps, as synthgen does."""
    import torch
    from sklearn.cluster import KMeans

    model, images = _network(network, features_only=True, out_indices=[0]).eval(), list(_images(folder, (160, 120)))
    with torch.inference_mode():
        batches = (model(_tensor(images[start : start + 16]))[0] for start in range(0, len(images), 16))
        styles = torch.cat([torch.cat([maps.mean((2, 3)), maps.std((2, 3))], 1) for maps in batches])
    return list(zip(KMeans(3, n_init=10, random_state=0).fit_predict(styles.numpy()), images, strict=True))


def discover(folder: Path, network: Path) -> None:
    found = clustered(folder, network)
    for domain in range(3):
        _sheet([image for own, image in found if own == domain], f"{domain}.png")


def fine_tune(train: Path, test: Path, network: Path) -> None:
    """Scores the classifier, trains it for ten steps of 32, and scores it again."""
    import torch

    def labelled(folder: Path) -> tuple[Any, Any]:
        labels = [int(file.parent.name) for file in sorted(folder.rglob("*.*"))]
        return _tensor(list(_images(folder, (64, 64)))), torch.tensor(labels)

    @torch.inference_mode()
    def score() -> None:
        print((model.eval()(tests).argmax(1) == truth).float().mean())

    (images, labels), (tests, truth), model = labelled(train), labelled(test), _network(network)
    optimiser = torch.optim.AdamW(model.parameters(), 1e-3)
    score()
    for rows in torch.randint(len(images), (10, 32)):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model.train()(images[rows]), labels[rows]).backward()
        optimiser.step()
    score()


def score(truth: Path, predictions: Path) -> None:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    evaluation = COCOeval(known := COCO(truth), known.loadRes(str(predictions)), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()


if __name__ == "__main__":
    globals()[sys.argv[1]](*map(Path, sys.argv[2:]))

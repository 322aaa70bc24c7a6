"""Read an adversarial dataset back from its shards, and ask the attacked reference classifier about each stream.

    python benchmarks/experiments/adversarial.py DATASET MODEL_FOLDER [--sheet FILE.png]

Each column resizes the stored image to the model's input in another way, and the last saves it as JPEG first.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import synthgen
from synthgen.contact_sheet import contact_sheet
from synthgen.encoding import encode_image
from synthgen.generators.adversarial.victim import load_victim
from synthgen.store.pixels import decode_image

MOST = 2000  # samples of a stream


def labelled(image: np.ndarray, facts: dict[str, object]) -> np.ndarray:
    picture = Image.fromarray(image).resize((128, 128), Image.Resampling.NEAREST)
    ImageDraw.Draw(picture).text((2, 0), f"{facts['class']}\n{facts.get('answer_after', '')}", "yellow")
    return np.asarray(picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--sheet", type=Path)
    arguments = parser.parse_args()
    victim = load_victim(arguments.model)

    def pillow(method: Image.Resampling) -> Callable[[np.ndarray], np.ndarray]:
        return lambda image: np.asarray(Image.fromarray(image).resize((victim.side,) * 2, method))

    ways = {
        "As stored": lambda image: image,
        "Pillow bilinear": pillow(Image.Resampling.BILINEAR),
        "Pillow bicubic": pillow(Image.Resampling.BICUBIC),
        "JPEG 75": lambda image: decode_image(encode_image(image, "jpg", 75)),
    }
    streams = defaultdict(list)
    for split in sorted({shard.name.rsplit("-", 2)[1] for shard in arguments.dataset.glob("*-test*.tar")}):
        for item in synthgen.load(arguments.dataset, split):
            streams[item["json"]["stream"]].append((item["image"].permute(1, 2, 0).contiguous().numpy(), item["json"]))
    print(f"| Stream | Images | {' | '.join(ways)} |\n|{'---|' * (len(ways) + 2)}")
    for name, samples in sorted(streams.items()):
        kept, cells = samples[:MOST], []
        for way in ways.values():
            batches = (kept[start : start + victim.batch] for start in range(0, len(kept), victim.batch))
            answers = [answer for batch in batches for answer in victim.answers([way(image) for image, _ in batch])]
            cells.append(np.mean([answer == facts["class"] for answer, (_, facts) in zip(answers, kept, strict=True)]))
        print(f"| {name} | {len(kept):,} | {' | '.join(f'{cell:.1%}' for cell in cells)} |")
    if arguments.sheet:
        pictures = [labelled(*sample) for _, samples in sorted(streams.items()) for sample in samples[:10]]
        contact_sheet(pictures, (128, 128), 10).save(arguments.sheet)


if __name__ == "__main__":
    main()

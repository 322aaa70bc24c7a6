"""The dataset card: a README for people, under a header that tells Hugging Face the exact schema."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import yaml

from synthgen.store.index import Index
from synthgen.store.json_fields import features
from synthgen.store.members import FURTHER, further_in

_NOT_IMAGES: dict[str, dict[str, Any]] = {
    "cls": {"dtype": "int64"},
    "calib.txt": {"dtype": "string"},
    "points.npy": {"dtype": {"array2_d": {"shape": [None, 4], "dtype": "float32"}}},
}
_OBJECTS = """
The JSON has `boxes` as pixel-edge x0, y0, x1, y1, and lists of the same length: `labels` are class ids, and `crowd`
marks regions to ignore. In a 16-bit `instances.png`, k marks the k-th box counted from 1, and 0 none.
"""


def card(index: Index) -> str:
    splits = index.splits
    recipe = yaml.safe_dump(index.recipe, sort_keys=False, default_flow_style=None, allow_unicode=True, width=116)
    first_split = next(iter(splits))
    mix = [
        (name, stream, f"{count:,}", ", ".join(split.members))
        for name, split in splits.items()
        for stream, count in split.streams.items()
    ]
    classes = [
        (str(number), name, *(f"{split.classes.get(name, 0):,}" for split in splits.values()))
        for number, name in enumerate(index.classes)
    ]
    return f"""---
{yaml.safe_dump(_header(index), sort_keys=False)}---

# {_text(index.name)}

WebDataset shards, built by synthgen. Samples: {sum(split.count for split in splits.values()):,}.
`index.json` lists the classes, and each shard's sample count and SHA-256.

{_table(("Split", "Stream", "Samples", "Members"), mix)}

## Read it

From this folder:

```python
import glob
import webdataset

samples = webdataset.WebDataset(sorted(glob.glob("{index.name}-{first_split}-*.tar")), shardshuffle=100)
```

`cls` is a class id as text. A `mask.png` holds class ids, with 255 for ignore: open it with Pillow, since
`decode("rgb")` rescales it. Hugging Face `datasets.load_dataset` reads this folder too.
{_OBJECTS if "boxes" in index.json_fields else ""}{_further(index)}
## Classes

The number of samples that show each class:

{_table(("Id", "Class", *splits), classes)}
{_passed_over(index)}{_origins(index)}
## Recipe

Paths are cut to their last name.

{"".join(f"    {line}" for line in recipe.splitlines(keepends=True))}"""


def _further(index: Index) -> str:
    members = {member for split in index.splits.values() for member in split.members}
    return "".join(f"\n{FURTHER[label].description}\n" for label in further_in(members))


def _passed_over(index: Index) -> str:
    text = ""
    if index.notes:
        text += "\n## Notes\n\n" + "".join(f"- {_text(note)}\n" for note in index.notes)
    if rows := [(source, *entry) for source, files in index.skipped.items() for entry in files.items()]:
        text += f"\n## Skipped files\n\n{_table(('Source', 'File', 'Why'), rows)}\n"
    return text


def _origins(index: Index) -> str:
    rows = [(name, of.licence or "not stated", of.credit or "not stated") for name, of in index.credits.items()]
    return f"""
## Licences and credits

As the recipe states them. They also bear on samples that a generator made or learnt from these sources.

{_table(("Source", "Licence", "Credit"), rows)}

## Libraries

{_table(("Library", "Version"), index.libraries.items())}
"""


def _header(index: Index) -> dict[str, Any]:
    """Without explicit features, Hugging Face guesses them from the first five samples."""
    special = {"json": {"struct": features(index.json_fields)}, **_NOT_IMAGES}
    # One config has one schema, so splits with other members get a config of their own.
    groups: dict[tuple[str, ...], list[str]] = {}
    for name, split in index.splits.items():
        groups.setdefault(tuple(split.members), []).append(name)
    configs, infos = [], []
    for number, (members, names) in enumerate(groups.items()):
        config = {"config_name": names[0] if number else "default"}
        columns = [{"name": member, **special.get(member, {"dtype": "image"})} for member in members]
        columns += [{"name": name, "dtype": "string"} for name in ("__key__", "__url__")]
        configs.append({**config, "data_files": [{"split": n, "path": f"{index.name}-{n}-*.tar"} for n in names]})
        infos.append({**config, "features": columns})
    header = {"tags": ["synthgen", "webdataset"], "configs": configs, "dataset_info": infos}
    # Shared parts would become YAML aliases, which Hugging Face empties as it reads the first.
    return json.loads(json.dumps(header))


def _text(text: str) -> str:
    """Users' names as plain text in Markdown."""
    return re.sub(r"[^\w .,/'%()-]|(?<![^\W_])_|_(?![^\W_])", lambda mark: f"&#{ord(mark[0])};", text)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(_text, row))} |" for row in (header, ["---"] * len(header), *rows))

"""Fetching one published version into a folder."""

import shutil
from pathlib import Path

from synthgen.component import Progress
from synthgen.errors import InputError
from synthgen.fetch.repository import copy_from
from synthgen.share.tags import Tags, Version
from synthgen.store.folder import exclusive, refuse_file
from synthgen.store.index import INDEX, Index, read_index
from synthgen.wording import some


def get(tags: Tags, version: Version, out: Path, progress: Progress) -> Index:
    """`out` appears only when every shard has its checksum. An interrupted fetch goes on from its finished files."""
    refuse_file(out, "dataset")
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty, so it stays. Give a new folder with --out.")
    out = out.resolve()
    inside = f"{tags.stores(version)}/datasets/{version.name}"
    draft = out.with_name(f".{out.name}.{version.commit[:12]}.partial")
    with exclusive(out):
        copy_from(tags.address, version.tag, inside, draft, progress)
        index = read_index(fetched := draft / inside)
        damaged = [INDEX] if index is None else index.damaged_shards(fetched)
        if index is None or damaged:
            for name in damaged:
                (fetched / name).unlink(missing_ok=True)
            raise InputError(
                f"{version.tag}: {some(damaged)} arrived damaged. Run this again. If it recurs, the DVC remote's copy "
                "is damaged: tell whoever published it."
            )
        if out.exists():  # it may be the current folder, or a mount
            for path in sorted(fetched.iterdir(), key=lambda path: path.name == INDEX):
                shutil.move(path, out / path.name)
        else:
            fetched.replace(out)
        shutil.rmtree(draft)
    return index

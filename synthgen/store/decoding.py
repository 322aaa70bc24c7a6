"""A stored sample as a Sample again."""

from collections.abc import Sequence

import orjson

from synthgen.sample import Sample
from synthgen.store.dataset import Record
from synthgen.store.further import CODECS
from synthgen.store.members import further_in
from synthgen.store.objects import objects_from
from synthgen.store.pixels import decode_ids, decode_image


def decoded(record: Record, classes: Sequence[str]) -> Sample:
    """With its whole JSON as provenance."""
    members = record.members
    try:
        facts = orjson.loads(members["json"])
        sample = Sample(decode_image(members[record.image_format]), provenance=facts)
        if "cls" in members:
            sample.label = int(members["cls"])
        if "mask.png" in members:
            sample.mask = decode_ids(members["mask.png"])
        if "boxes" in facts:
            instances = members.get("instances.png")
            sample.objects = objects_from(facts, decode_ids(instances) if instances else None)
        for label, names in further_in(members).items():
            setattr(sample, label, CODECS[label].decode(*map(members.get, names)))
        if not all(0 <= label < len(classes) for label in sample.shown()):
            raise ValueError("it has a class id that the index does not list")
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise record.damaged(error) from None
    return sample

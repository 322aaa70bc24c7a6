"""synthgen.load, as a training script uses it."""

import json
import os
import pickle
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from output_fixtures import picture, scene, store, streets
from torch.utils.data import DataLoader

import synthgen
from synthgen.errors import InputError
from synthgen.loading.ranks import RankBatches
from synthgen.sample import Sample

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


def numbered(count, shard_size=4, first_seed=0):
    samples = [Sample(picture(first_seed + number, (8, 8)), label=number % 3) for number in range(count)]
    return store({"train": samples}, shard_size=shard_size)


@pytest.mark.parametrize("image", ["jpg", "png"])
def test_a_built_dataset_loads_as_a_plain_reader_sees_it(cli, write, make_masks, read_samples, image):
    make_masks(count=5)
    write(
        "r.yaml",
        f"""
        name: streets
        sources: {{day: {{format: masks, path: streets, classes: streets/classes.txt, ignore: 1}}}}
        splits: {{train: [{{from: day}}]}}
        output: {{image: {image}, shard_size: 2}}
        """,
    )
    cli("build", "r.yaml")
    dataset = synthgen.load("streets", "train")
    assert len(dataset) == 5 and dataset.classes == ("road", "car", "sky")
    for item, expected in zip(dataset, read_samples("stores/datasets/streets"), strict=True):
        assert item["key"] == expected["__key__"] and item["json"] == expected["json"]
        assert item["image"].dtype == item["mask"].dtype == torch.uint8
        assert np.abs(item["image"].permute(1, 2, 0).numpy() - expected[image].astype(int)).max() <= (image == "jpg")
        assert np.array_equal(item["mask"], expected["mask.png"]) and item["mask"].unique().tolist() == [0, 2, 255]
    assert dataset[-1]["key"] == "train-000000004"
    with pytest.raises(IndexError):
        dataset[5]


def test_batches_hold_uneven_numbers_of_boxes_and_sizes(here):
    splits = streets(instances=True)
    mixed, even = synthgen.load(store(splits)).loader(3, num_workers=1)
    assert [image.shape for image in mixed["image"]] == [(3, 24, 32), (3, 30, 20), (3, 24, 32)]
    assert even["image"].shape == (2, 3, 24, 32) and even["instances"].shape == (2, 24, 32)
    assert [boxes.shape for boxes in mixed["boxes"]] == [(2, 4), (1, 4), (0, 4)]
    assert [crowd.tolist() for crowd in even["crowd"]] == [[False, True], [True]]
    for name in ("boxes", "labels", "instances"):
        for loaded, sample in zip([*mixed[name], *even[name]], splits["train"], strict=True):
            assert np.array_equal(loaded, getattr(sample.objects, name))


def test_threads_decode_a_batch_in_order_and_leave_the_transform_to_the_caller(here, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    samples = [Sample(picture(number, (96, 96)), label=number % 3) for number in range(7)]
    dataset = synthgen.load(store({"train": samples}), transform=lambda item: item | {"thread": threading.get_ident()})
    (batch,) = dataset.loader(7)
    assert np.array_equal(batch["image"].permute(0, 2, 3, 1), [sample.image for sample in samples])
    assert batch["thread"].tolist() == [threading.get_ident()] * 7


def test_a_batch_without_any_box_keeps_shapes_and_types(here):
    (batch,) = synthgen.load(store({"train": [scene(0), scene(1)]})).loader(2, num_workers=1)
    assert [(boxes.shape, boxes.dtype) for boxes in batch["boxes"]] == [((0, 4), torch.float32)] * 2
    assert [(labels.shape, labels.dtype) for labels in batch["labels"]] == [((0,), torch.int64)] * 2


def test_instances_past_255_keep_their_numbers(here):
    boxes = [(x, y, x + 2, y + 2) for y in range(0, 40, 2) for x in range(0, 40, 2)]
    (item,) = synthgen.load(store({"train": [scene(0, boxes, [0] * 400, size=(40, 40), instances=True)]}))
    assert item["instances"].unique().tolist() == list(range(401)) and item["instances"][39, 39] == 400


def test_torchs_own_collate_takes_classified_images(here):
    batch = next(iter(DataLoader(synthgen.load(numbered(4)), batch_size=4)))
    assert batch["label"].tolist() == [0, 1, 2, 0] and batch["image"].shape == (4, 3, 8, 8)
    assert [facts["augmentations"] for facts in batch["json"]] == [[], ["flip"], [], ["flip"]]


def test_a_transform_changes_and_adds_entries(here):
    dataset = synthgen.load(numbered(2), transform=lambda item: item | {"image": item["image"] / 255, "weight": 0.5})
    (batch,) = dataset.loader(2)
    assert batch["weight"].tolist() == [0.5, 0.5] and batch["label"].tolist() == [0, 1]
    assert torch.equal(batch["image"][1], torch.from_numpy(picture(1, (8, 8))).permute(2, 0, 1) / 255)
    assert batch["image"].is_contiguous()


@pytest.mark.parametrize(("start", "workers", "shard_size"), [("fork", 5, 6), ("spawn", 2, 11)])
def test_more_workers_than_shards_give_each_sample_once_an_epoch(here, monkeypatch, start, workers, shard_size):
    dataset = synthgen.load(numbered(11, shard_size))
    monkeypatch.chdir(here.parent)
    loader = dataset.loader(
        2, shuffle=True, num_workers=workers, multiprocessing_context=start, persistent_workers=True
    )
    torch.manual_seed(0)
    first, second = ([facts["number"] for batch in loader for facts in batch["json"]] for _ in range(2))
    assert sorted(first) == sorted(second) == list(range(11)) and first != second


@given(st.integers(1, 9), st.integers(0, 80), st.integers(1, 9), st.booleans())
def test_ranks_take_equally_many_steps_and_share_out_every_sample(ranks, more, batch_size, shuffle):
    samplers = [RankBatches(ranks + more, batch_size, shuffle, (rank, ranks)) for rank in range(ranks)]
    dealt = [list(sampler) for sampler in samplers]
    assert len({*map(len, dealt), *map(len, samplers)}) == 1
    assert sorted(index for own in dealt for batch in own for index in batch) == list(range(ranks + more))
    assert all(1 <= len(batch) <= max(batch_size, 2) for own in dealt for batch in own)
    assert all(len(batch) == batch_size for own in dealt for batch in own[:-2])


RANKS = """
    import json, os, pathlib, torch, synthgen
    from datetime import timedelta
    from torch import distributed

    def train(rank):
        loader = synthgen.load("data").loader(2, shuffle=True, num_workers=2)
        meeting = pathlib.Path("meeting").absolute().as_uri()
        distributed.init_process_group("gloo", meeting, timedelta(seconds=60), world_size=3, rank=rank)
        torch.manual_seed(rank)
        seen, total = [], 0
        for batch in loader:
            distributed.all_reduce(count := torch.tensor(len(batch["key"])))
            seen, total = seen + [facts["number"] for facts in batch["json"]], total + count.item()
        pathlib.Path(f"{rank}.json").write_text(json.dumps({"seen": seen, "total": total}))
        distributed.destroy_process_group()

    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    synthgen.load("data")
    torch.multiprocessing.start_processes(train, nprocs=3, start_method="fork")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_gloo_ranks_reduce_at_every_step_of_an_uneven_split(write, shell):
    numbered(13)  # one rank has 5 samples and two have 4, which is a step more in batches of 2
    shell(sys.executable, write("ranks.py", RANKS))
    ranks = [json.loads(Path(f"{rank}.json").read_text()) for rank in range(3)]
    assert sorted(number for rank in ranks for number in rank["seen"]) == list(range(13))
    assert [rank["total"] for rank in ranks] == [13] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rank": 0, "world_size": 4}, "4 ranks cannot share 3 samples"),
        ({"rank": 2, "world_size": 2}, "no rank 2 among 2"),
        ({"rank": 1}, "both rank and world_size"),
        ({"batch_size": 0}, "at least 1"),
    ],
)
def test_impossible_loaders_are_refused(here, options, message):
    with pytest.raises(InputError, match=message):
        list(synthgen.load(numbered(3)).loader(**{"batch_size": 1} | options))


def test_a_pickled_member_stays_bytes(here):
    content = pickle.dumps({"a": 1})
    (item,) = synthgen.load(store({"train": [Sample(picture(0))]}, extra=[(b"pkl", content), (b"pth", content)]))
    assert item["extra"] == {"pkl": content, "pth": content} and "label" not in item


def test_importing_synthgen_and_exporting_leave_torch_alone(shell):
    numbered(3)
    script = "import sys, atexit; atexit.register(lambda: print('torch' in sys.modules)); import synthgen.cli.main as m"
    done = shell(sys.executable, "-c", f"{script}; m.main()", "export", "data", "--to", "folders")
    assert done.out.endswith("False\n")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda shard: shard.unlink(), "000001.tar: this shard is missing"),
        (lambda shard: shard.write_bytes(shard.read_bytes()[:2000]), "000001.tar: this shard is not the one"),
        (lambda shard: shard.write_bytes(b"x" * shard.stat().st_size), "000001.tar: this shard is not the one"),
        (lambda shard: shard.write_bytes(bytes(shard.stat().st_size)), "000001.tar: this shard is not the one"),
        (lambda shard: shard.write_bytes(shard.read_bytes().replace(b"PNG", b"GNP")), "train-000000004 is damaged"),
        (lambda shard: shard.with_name("index.json").write_text("{"), "index.json: damaged"),
        (lambda shard: shard.with_name("index.json").unlink(), "data: not a dataset"),
        (lambda shard: shard.parent.rename("moved"), "data: no such dataset"),
    ],
)
def test_damage_is_named(here, damage, message):
    damage(numbered(6) / "made-train-000001.tar")
    with pytest.raises(InputError, match=message):
        list(synthgen.load("data"))


def test_a_damaged_mask_is_named(here):
    shard = store({"train": [scene(0, mask=True)]}, image="jpg") / "made-train-000000.tar"
    shard.write_bytes(shard.read_bytes().replace(b"PNG", b"GNP"))
    with pytest.raises(InputError, match="train-000000000 is damaged"):
        synthgen.load("data")[0]


def test_a_wrong_split_gets_the_nearest_name(here):
    with pytest.raises(InputError, match=r"no split 'trian'\. Did you mean 'train'"):
        synthgen.load(numbered(1), "trian")


def test_a_rebuild_during_training_stops_it_but_a_touch_does_not(here):
    dataset = synthgen.load(numbered(4))
    os.utime("data/made-train-000000.tar", (1, 1))
    assert dataset[1]["label"] == 1
    numbered(4, first_seed=9)
    with pytest.raises(InputError, match="changed while it was being read"):
        dataset[1]

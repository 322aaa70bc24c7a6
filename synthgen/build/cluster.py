"""Running a job's tasks on a Ray cluster whose nodes see the sources and the dataset's folder at the same paths."""

import itertools
import logging
import os
import pickle
import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from synthgen.build.credits import library_versions
from synthgen.build.executor import tune_process
from synthgen.build.plan import ShardTask
from synthgen.build.receipts import Receipt
from synthgen.build.task import Job
from synthgen.component import Advance
from synthgen.devices import gpu_memory_explained
from synthgen.errors import InputError, SynthgenError
from synthgen.extras import not_installed
from synthgen.registry import release_of
from synthgen.sources.stream import FileStream
from synthgen.store.staging import GOES_ON

_RETRIES = 3  # of a task whose worker or node died
_MOST_SUBMITTED = 2000
_GPU_SHARE = 0.25  # each process that opens CUDA takes memory of its own
_log = logging.getLogger(__name__)

_Versions = dict[str, str]


@contextmanager
def connected(device: str) -> Iterator[None]:
    """It never starts a cluster: a Ray head asks cloud metadata services where it runs, even with statistics off."""
    if not find_spec("ray"):
        raise InputError(not_installed("--executor ray", "ray>=2.61"))
    if ":" in device:
        raise InputError(f"--device {device}: Ray chooses each task's GPU. Use --device cuda.")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}  # as in local workers, for the same bytes
    try:
        ray.init("auto", runtime_env={"env_vars": threads}, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, ray.exceptions.AuthenticationError) as error:
        raise SynthgenError(
            f"--executor ray cannot join a cluster: {_first_line(error)}\nRun this on one of its nodes, with "
            "RAY_ADDRESS=HOST:PORT of its head. To start one: ray start --head --disable-usage-stats"
        ) from None
    try:
        yield
    finally:
        ray.shutdown()


def run_on_cluster(job: Job, tasks: Sequence[ShardTask], advance: Advance) -> list[Receipt]:
    import ray

    gpus = _GPU_SHARE if job.device.startswith("cuda") else 0
    if not ray.cluster_resources().get(needed := "GPU" if gpus else "CPU"):
        _log.warning(f"No node of the cluster offers a {needed}, so this build waits for one.")
    # By default Ray ends a GPU worker after each task, and the next would load its networks again.
    remote = ray.remote(num_cpus=1, num_gpus=gpus, max_retries=_RETRIES, max_calls=0)(_run)
    roots = {stream.root for view in job.streams.values() for stream in view.values() if isinstance(stream, FileStream)}
    shared = ray.put(pickle.dumps(job)), (job.folder, *sorted(roots)), library_versions(), job.recipe.plugins()
    waiting, running, receipts = iter(tasks), list[Any](), dict[str, Receipt]()
    try:
        while len(receipts) < len(tasks):
            room = _MOST_SUBMITTED - len(running)
            running += [remote.remote(*shared, task) for task in itertools.islice(waiting, room)]
            finished, running = ray.wait(running, timeout=1)
            for receipt in ray.get(finished):
                receipts[receipt.shard.file] = receipt
                advance(receipt.shard.count)
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), SynthgenError | OSError):
            raise cause from None
        raise SynthgenError(f"A task failed on the cluster: {str(error).strip()}\n{GOES_ON}") from None
    return [receipts[task.file] for task in tasks]


_jobs: dict[Path, Job] = {}  # a worker serves one build, and keeps its streams' networks and caches between tasks


def _run(pickled: bytes, paths: Sequence[Path], libraries: _Versions, plugins: _Versions, task: ShardTask) -> Receipt:
    if (folder := paths[0]) not in _jobs:
        _check_node(paths, libraries, plugins)
        _jobs[folder] = pickle.loads(pickled)
        tune_process()
    with gpu_memory_explained():
        return _jobs[folder].run(task, lambda count: None)


def _check_node(paths: Sequence[Path], libraries: _Versions, plugins: _Versions) -> None:
    node = f"The node {platform.node()}"
    for path in paths:
        if not path.exists():
            raise SynthgenError(f"{node} does not see {path}. Every node needs that storage, at that path.")
    own = dict(library_versions())
    for package in plugins:
        with suppress(PackageNotFoundError):
            own[package] = release_of(package)
    for name, version in (libraries | plugins).items():
        if own.get(name) != version:
            raise SynthgenError(
                f"{node} has {name} {own.get(name, 'missing')}, and this machine {version}, so their "
                "pixels could differ. Install the same versions on every node."
            )


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]

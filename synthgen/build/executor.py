"""Running a job's tasks in this process or in a pool of workers."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.sharedctypes import Synchronized
from typing import Any, Protocol, TypeVar

import cv2

from synthgen.component import Advance
from synthgen.devices import gpu_memory_explained, most_workers
from synthgen.errors import SynthgenError

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3

Task = TypeVar("Task", contravariant=True)
Result = TypeVar("Result", covariant=True)


class Job(Protocol[Task, Result]):
    """All that a worker needs to run any task. It must survive pickling. One that uses torch has a `device`."""

    def run(self, task: Task, advance: Advance, /) -> Result: ...


_job: Job[Any, Any]
_done: "Synchronized[int]"


@gpu_memory_explained()
def run_tasks(job: Job[Task, Result], tasks: Sequence[Task], workers: int, advance: Advance) -> list[Result]:
    workers = most_workers(getattr(job, "device", "cpu"), min(workers, len(tasks)))
    if workers <= 1:
        tune_process()
        return [job.run(task, advance) for task in tasks]
    # Forking saves each worker's imports, but is unsafe once torch may have started threads or CUDA.
    can_fork = sys.platform == "linux" and "torch" not in sys.modules
    context = multiprocessing.get_context("fork") if can_fork else multiprocessing.get_context("spawn")
    done = context.Value("q", 0)
    with ProcessPoolExecutor(workers, context, _start_worker, (job, done)) as pool:
        try:
            futures = [pool.submit(_run, task) for task in tasks]
            pending, reported = set(futures), 0
            while pending:
                finished, pending = wait(pending, 0.1, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                # Read without its lock, which a killed worker may still hold.
                advance((now := done.get_obj().value) - reported)
                reported = now
            return [future.result() for future in futures]
        except BrokenProcessPool:
            raise SynthgenError("A worker died, perhaps for lack of memory. Try again with fewer --workers.") from None
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.kill()
            raise


def tune_process() -> None:
    cv2.setNumThreads(0)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    keep_freed_memory()


def keep_freed_memory() -> None:
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        # By default glibc hands each batch's memory back, and the next batch pays for it in page faults.
        libc.mallopt(_TRIM_THRESHOLD, 256 << 20)
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)


def _start_worker(job: Job[Any, Any], done: "Synchronized[int]") -> None:
    global _job, _done
    _job, _done = job, done
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_die_with_parent, daemon=True).start()
    tune_process()


def _die_with_parent() -> None:
    """A worker that outlived a killed build would hold its lock and write into the next one."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(task: object) -> Any:
    def advance(count: int) -> None:
        with _done.get_lock():
            _done.value += count

    return _job.run(task, advance)

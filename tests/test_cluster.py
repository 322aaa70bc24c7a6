"""--executor ray, on two nodes that listen on the loopback address only."""

import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from synthgen.build.cluster import _check_node
from synthgen.build.credits import library_versions
from synthgen.errors import SynthgenError
from synthgen.store.folder import STAGING

RECIPE = """
    name: mixed
    sources:
      photos: {format: folders, path: photos}
    generators:
      rendered: {type: render_signs, artwork: artwork, size: 32}
    augmentations:
      camera: [{RandomAffine: {degrees: 10, p: 1}}, {RandomGaussianNoise: {std: 0.02}}]
    splits:
      train: [{from: photos, copies: 500, augment: camera}, {from: rendered, count: 1000}]
    output: {shard_size: 250}
"""
ON_RAY = ["synthgen", "build", "r.yaml", "--executor", "ray", "--out"]


@pytest.fixture(autouse=True)
def _recipe(make_folders, artwork, write):
    make_folders()
    write("r.yaml", RECIPE)


@pytest.fixture
def cluster(monkeypatch):
    with tempfile.TemporaryDirectory(prefix="ray") as home:  # short, for the sockets in it
        variables = {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray on the loopback address
            "RAY_enable_worker_prestart": "0",
            "RAY_worker_niceness": "0",  # or other tests starve its workers
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        utilities = pytest.importorskip("ray.cluster_utils")
        # Even without a dashboard or statistics, this process would ask cloud metadata services where it runs.
        monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        nodes = utilities.Cluster()
        node = {"node_ip_address": "127.0.0.1", "include_log_monitor": False, "resources": {"TPU": 0}}
        quick_to_notice = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 300}
        try:
            nodes.add_node(**node, include_dashboard=False, no_monitor=True, _system_config=quick_to_notice)
            nodes.add_node(**node)
            monkeypatch.setenv("RAY_ADDRESS", nodes.address)
            yield nodes
        finally:
            nodes.shutdown()


def working_on(node):
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    return [worker for worker in raylet.children() if "ray::_run" in "".join(worker.cmdline())]


def test_a_cluster_that_loses_a_node_writes_the_same_bytes(cluster, cli, shell, snapshot):
    cli("build", "r.yaml", "--out", "local")
    (doomed,) = cluster.worker_nodes
    with subprocess.Popen([*ON_RAY, "out"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as build:
        try:
            while not ((workers := working_on(doomed)) and list(Path("out", STAGING).glob("*/*.receipt"))):
                assert build.poll() is None, build.stdout.read()
                time.sleep(0.05)
            for worker in workers:
                worker.kill()
            cluster.remove_node(doomed, allow_graceful=False)
            assert not Path("out/index.json").exists()
            printed = build.communicate(timeout=300)[0]
        finally:
            build.kill()
    assert build.returncode == 0 and "Writing shards: 4,000 of 4,000" in printed, printed
    assert snapshot("out") == snapshot("local")

    Path("photos/dog/1.png").write_bytes(Path("photos/dog/1.png").read_bytes()[:200])
    error = shell(*ON_RAY, "out", code=2).err
    assert "photos/dog/1.png" in error and "Traceback" not in error
    assert snapshot("out") == snapshot("local")


def test_a_node_without_the_folder_or_with_other_libraries_is_named(here):
    with pytest.raises(SynthgenError, match=r"does not see .*elsewhere"):
        _check_node([here, here / "elsewhere"], library_versions(), {})
    with pytest.raises(SynthgenError, match=r"has numpy .*, and this machine 1\.0"):
        _check_node([here], library_versions() | {"numpy": "1.0"}, {})
    with pytest.raises(SynthgenError, match="has a-plugin missing"):
        _check_node([here], library_versions(), {"a-plugin": "1.0"})


def test_without_ray_the_install_command_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert "pip install 'ray>=2.61'" in cli(*ON_RAY[1:], "out", code=2).err
    assert not Path("out").exists()

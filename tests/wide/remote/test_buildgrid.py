"""BuildGrid with PostgreSQL, and two workers that join it as other machines would."""

import signal
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from tests.support.remote import (
    NO_DISK_CACHE,
    SMALL_PACKAGES,
    Service,
    package_digests,
    runners,
    wait_for,
)

REMOTE = ("--config=remote", NO_DISK_CACHE, "--noremote_accept_cached")


@dataclass
class Grid:
    server: Service
    plain: Service
    with_gpu: Service


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """An authority, a certificate and its key. One self-signed certificate serves everyone."""
    folder = tmp_path_factory.mktemp("tls")
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = ("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost")
    names = ("-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1")
    subprocess.run([*request, *names, "-out", certificate, "-keyout", key], check=True)
    return certificate, certificate, key


@pytest.fixture(scope="module")
def grid(tmp_path_factory, checkout, tls):
    folder = tmp_path_factory.mktemp("grid")
    with ExitStack() as stack:

        def start(name, *arguments):
            return stack.enter_context(Service(folder / name, *arguments, "--tls", *tls))

        server = start("server", "grid", "--port=0", "--workers=0")
        worker = ("worker", f"--port={server.port}", "--jobs=1")
        flags = zip(("certificate", "client_certificate", "client_key"), tls, strict=True)
        credentials = "".join(f"common:remote --tls_{flag}={file}\n" for flag, file in flags)
        (checkout.root / "user.bazelrc").write_text(server.bazelrc + credentials)
        yield Grid(server, start("plain", *worker), start("gpu", *worker, "--gpu=gfx942"))


def ran(worker, action):
    return action.digest in worker.log("worker")


def test_both_workers_build_the_local_packages(grid, workspace, local_digests):
    result = workspace.bazel("build", *REMOTE, *SMALL_PACKAGES)

    assert runners(result.actions) == {"remote"}
    for worker in (grid.plain, grid.with_gpu):
        assert any(ran(worker, action) for action in result.actions)
    assert package_digests(workspace, *SMALL_PACKAGES) == local_digests


def test_smoke_passes_on_the_workers(grid, checkout):
    result = checkout.bazel("test", *REMOTE, "//tests:smoke")

    assert "//tests:unit" in {action.target for action in result.of("TestRunner")}
    assert runners(result.of("TestRunner")) == {"remote"}


def test_a_worker_with_no_cxx_library_runs_the_emulator(grid, checkout):
    result = checkout.bazel("test", "--config=remote", "//small:emulated.fwd_plain.gfx942")

    assert runners(result.of("TestRunner")) == {"remote"}


def test_a_gpu_test_goes_only_to_the_worker_with_that_gpu(grid, checkout):
    test = ("test", "--config=remote", NO_DISK_CACHE, "//small:gpu", "--//rules:gpus=gfx942")
    result = checkout.bazel(*test, "--runs_per_test=6", check=False)

    runs = result.of("TestRunner")
    assert len(runs) >= 6
    assert all(ran(grid.with_gpu, run) and not ran(grid.plain, run) for run in runs)
    # The worker only claims a GPU, so the test has to fail.
    assert "PASSED" not in result.stdout
    assert "ckb-self-test: nothing was tested" in result.stdout


def test_a_client_without_a_certificate_is_refused(grid, workspace, tls):
    server = f"--remote_executor=grpcs://127.0.0.1:{grid.server.port}"
    anonymous = (server, f"--tls_certificate={tls[0]}", "--remote_retries=0", NO_DISK_CACHE)
    result = workspace.bazel("build", *anonymous, *SMALL_PACKAGES, check=False)

    assert result.returncode != 0
    assert "UNAVAILABLE" in result.stderr, result.stderr


def test_a_killed_worker_loses_no_compile(grid, workspace, local_digests):
    process = workspace.start("build", *REMOTE, *SMALL_PACKAGES)
    wait_for(lambda: any("-cc1" in line for line in grid.plain.descendants()))
    grid.plain.stop(signal.SIGKILL)
    _, errors = process.communicate()

    assert process.returncode == 0, errors
    assert package_digests(workspace, *SMALL_PACKAGES) == local_digests


def test_the_default_grid_has_two_workers_of_its_own(workspace, local_digests, tmp_path):
    with Service(tmp_path, "grid", "--port=0") as grid:
        (workspace.root / "user.bazelrc").write_text(grid.bazelrc)
        result = workspace.bazel("build", *REMOTE, *SMALL_PACKAGES)
        for worker in ("worker-1", "worker-2"):
            assert any(action.digest in grid.log(worker) for action in result.actions)
    assert package_digests(workspace, *SMALL_PACKAGES) == local_digests

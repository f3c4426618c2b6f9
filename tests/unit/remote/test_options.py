"""What tools/remote refuses before it installs or starts anything."""

import socket

import pytest

from ckb_remote.cli import main
from ckb_remote.endpoint import LOOPBACK, Endpoint
from ckb_setup.process import SetupError


@pytest.fixture(autouse=True)
def _nothing_is_started(monkeypatch):
    monkeypatch.setattr("ckb_remote.cli._service", lambda *_: pytest.fail("it was not refused"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("serve --port 70000", "70000 is not between 0 and 65535"),
        ("serve --port grpc", "invalid number value: 'grpc'"),
        ("serve --jobs 0", "0 is not between 1 and"),
        ("serve --size 20", "'20' is not a size such as 50G"),
        ("worker --gpu gfx943", "invalid choice: 'gfx943'"),
    ],
)
def test_a_bad_option_is_named(capsys, arguments, message):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    assert message in capsys.readouterr().err


def test_another_host_needs_tls():
    with pytest.raises(SetupError, match="needs --tls"):
        Endpoint("grid.invalid", 50051)


@pytest.mark.parametrize("exists", [False, True])
def test_an_authority_that_does_not_load_is_refused(capsys, tmp_path, exists):
    authority = tmp_path / "ca.pem"
    if exists:
        authority.write_text("not a certificate")
    assert main(["grid", "--port=0", "--tls", str(authority), "a.pem", "a.key"]) == 1
    assert f"{authority} is no certificate" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["serve", "grid"])
def test_a_busy_port_is_refused_though_its_holder_would_share_it(capsys, command):
    with socket.create_server((LOOPBACK, 0), reuse_port=True) as holder:
        port = holder.getsockname()[1]
        assert main([command, f"--port={port}"]) == 1
    assert f"can't listen on {LOOPBACK}:{port}: Address already in use" in capsys.readouterr().err


def test_a_worker_needs_its_server(capsys):
    with socket.socket() as deaf:
        deaf.bind((LOOPBACK, 0))
        port = deaf.getsockname()[1]
        assert main(["worker", f"--port={port}"]) == 1
    assert f"nothing answers at {LOOPBACK}:{port}" in capsys.readouterr().err

"""How tools/remote starts and stops."""

import os
import signal

import pytest

from ckb_remote.endpoint import LOOPBACK, Endpoint
from tests.support.remote import Service, wait_for


@pytest.fixture
def service(tmp_path):
    with Service(tmp_path / "a state folder", "serve", "--port=0") as service:
        yield service


@pytest.mark.parametrize(
    ("how", "status"),
    [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGHUP, 0), (signal.SIGKILL, -9)],
)
def test_a_stopped_service_leaves_nothing_and_starts_again(service, how, status):
    assert any("buildbox-casd" in line for line in service.processes().values())
    assert service.stop(how) == status
    wait_for(lambda: not service.processes(), seconds=30)
    with Service(service.state, "serve", f"--port={service.port}"):
        assert Endpoint(LOOPBACK, int(service.port)).answers()


def test_two_services_cannot_share_a_state_folder(service):
    with pytest.raises(AssertionError, match="another service is using"):
        Service(service.state, "serve", "--port=0")


def test_a_server_that_dies_ends_the_command_with_its_log(service):
    (server,) = (pid for pid, line in service.processes().items() if "buildbox-casd" in line)
    os.kill(server, signal.SIGKILL)
    assert "executor ended with status -9. The end of" in service.process.stdout.read()
    assert service.process.wait() == 1

import pytest

from tests.support.remote import NO_DISK_CACHE, SMALL_PACKAGES, add_small_catalog, package_digests
from tests.support.workspace import Workspace


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    with Workspace.copy_of_checkout(tmp_path_factory.mktemp("remote") / "ckb") as workspace:
        add_small_catalog(workspace)
        yield workspace


@pytest.fixture(scope="session")
def local_digests(checkout):
    """Those of an undisturbed build on this machine."""
    checkout.bazel("build", NO_DISK_CACHE, *SMALL_PACKAGES)
    return package_digests(checkout, *SMALL_PACKAGES)


@pytest.fixture
def workspace(checkout, local_digests):
    """A checkout in which nothing is built."""
    checkout.bazel("clean")
    return checkout

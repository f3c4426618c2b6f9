"""The consumers that were written for the first release are as it had them. Never edit them."""

import hashlib
import subprocess

import pytest

from tests.support.workspace import CHECKOUT

# The SHA-1 of `git ls-tree -r 5497fe4:FOLDER | cut -d' ' -f3`.
# The second folder was then drop_in/consumer.
RELEASED = {
    "tests/consumer": "cbc0632450ad6ffd80ed3ccaf5e82427d9362488",
    "tests/regression/drop_in/released": "399cba30d09a184502c31e50e3ad58e99ff3357e",
}


@pytest.mark.parametrize("folder", RELEASED)
def test_a_released_consumer_is_unchanged(folder):
    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=CHECKOUT / folder).splitlines()

    names = sorted(git("ls-files", "--cached", "--others", "--exclude-standard"))
    listing = b"".join(
        map(b"%s\t%s\n".__mod__, zip(git("hash-object", *names), names, strict=True))
    )
    assert hashlib.sha1(listing).hexdigest() == RELEASED[folder]

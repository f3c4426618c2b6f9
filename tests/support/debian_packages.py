"""Debian's packages with all that they need, unpacked without root. For wide tests: suites roll."""

import os
import re
from pathlib import Path

from ckb_setup.cache import Component
from ckb_setup.process import run

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_LIBRARIES = "usr/lib/x86_64-linux-gnu"
# Read after the host's own configuration, which may hold a proxy. The hooks there need root.
_CONFIGURATION = """\
Dir::Etc::SourceList "{state}/sources.list";
Dir::Etc::SourceParts "{state}/none";
Dir::Etc::PreferencesParts "{state}/none";
Dir::State::Lists "{state}/lists";
Dir::State::Status "/dev/null";
Dir::Cache "{state}/cache";
APT::Default-Release "{suite}";
APT::Update::Error-Mode "any";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
"""


def unpacked(name, suite, *packages, dependencies=True):
    """The root of a tree with the packages. It is kept in ckb's cache."""

    def fill(folder, state):
        for each in ("none", "lists/partial", "cache/archives/partial", "debs"):
            (state / each).mkdir(parents=True)
        (state / "apt.conf").write_text(_CONFIGURATION.format(state=state, suite=suite))
        # `experimental` holds only what differs from `unstable`.
        suites = (suite, "unstable") if suite == "experimental" else (suite,)
        source = f"deb [arch=amd64 signed-by={_KEYRING}] {_mirror()}"
        (state / "sources.list").write_text("".join(f"{source} {each} main\n" for each in suites))
        apt = ("apt-get", "-c", state / "apt.conf")
        run(*apt, "update")
        run(
            *apt,
            "download",
            *(_closure(apt, packages) if dependencies else packages),
            cwd=state / "debs",
        )
        for archive in (state / "debs").iterdir():
            run("dpkg-deb", "--extract", archive, folder)

    return Component(name, (suite, *packages), fill).install()


def libraries(root):
    return root / _LIBRARIES


def launcher(root, *folders):
    """What goes before a program to run it on that tree's glibc and libraries, and `folders`."""
    path = os.pathsep.join(map(str, [*folders, libraries(root)]))
    return [libraries(root) / "ld-linux-x86-64.so.2", "--inhibit-cache", "--library-path", path]


def _closure(apt, packages):
    steps = run(*apt, "install", "--simulate", "--no-install-recommends", *packages)
    return map("=".join, re.findall(r"^Inst (\S+) \((\S+)", steps, re.MULTILINE))


def _mirror():
    listing = run("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)")
    ours = (uri for uri in listing.split() if Path(uri).name in ("debian", "debian.list"))
    return os.environ.get("CKB_DEBIAN_MIRROR") or next(ours)

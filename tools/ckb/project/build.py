"""Building a project's packages with Bazel."""

import json
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from ckb.diagnostics import CkbError
from ckb.model.arch import Arch
from ckb.model.codegen import Codegen
from ckb.plan.policy import Policy
from ckb.project.folder import Project
from ckb.project.installation import setting_up
from ckb_setup import bazel
from ckb_setup.cache import building

Form = Literal["tar", "kpack", "wheel"]

# The target for all archs, and how that for one arch begins.
_TARGETS = {"tar": ("packages", "package"), "kpack": ("kpack",) * 2, "wheel": ("wheels",) * 2}


def build_packages(
    project: Project,
    archs: Sequence[Arch] = (),
    *,
    catalogs: Sequence[Path] = (),
    policy: Policy | None = None,
    codegen: Codegen | None = None,
    form: Form = "tar",
    bazel_options: Sequence[str] = (),
) -> list[Path]:
    """Build one package an arch, and return them. What is not given comes from MODULE.bazel.

    `kpack` and `wheel` are split: they add a host package, which is for all the project's archs.
    """
    if form != "tar" and project.pins_first_release:
        raise CkbError("this project pins ckb's first release, which has no split packages.")
    project.link_rules()
    files = list(dict.fromkeys(map(project.name_of, catalogs)))
    overrides = _overrides(project, list(map(str, archs)), policy, files, form)
    options = (*overrides, *_codegen_flag(project, codegen), *bazel_options)
    # By name, so that an arch with nothing to build is an error and not a missing package.
    every, one = _TARGETS[form]
    targets = [f"//:{one}_{arch.label}" for arch in archs] or [f"//:{every}"]
    run_bazel(project, "build", *options, "--", *targets)
    quiet = ("--ui_event_filters=-info", "--noshow_progress")
    listing = run_bazel(project, "cquery", *options, *quiet, "--output=files", " + ".join(targets))
    return sorted({project.root / line for line in listing.splitlines()})


def _overrides(
    project: Project, archs: list[str], policy: Policy | None, files: list[str], form: Form
) -> list[str]:
    """The flags that replace attributes of the project's catalog."""
    # A split package's libckb.so must not depend on which of its archs are built.
    for_archs = "CKB_ARCHS" if form == "tar" else "CKB_MORE_ARCHS"
    flags = {for_archs: ",".join(archs), "CKB_POLICY": policy, "CKB_SRCS": ":".join(files)}
    if project.pins_first_release:
        labels = [project.label(project.root / name) for name in files]
        attrs = {"archs": archs, "policy": policy, "srcs": labels}
        given = {name: value for name, value in attrs.items() if value}
        flags = {"CKB_CATALOG_ATTRS": json.dumps(given, ensure_ascii=False)}
    return [f"--repo_env={name}={value}" for name, value in flags.items() if value]


def _codegen_flag(project: Project, codegen: Codegen | None) -> list[str]:
    if project.pins_first_release and codegen == Codegen.FAST:
        raise CkbError("this project pins ckb's first release, whose only pipeline is `ck`.")
    known = codegen and not project.pins_first_release
    return [f"--@ckb//rules:codegen={codegen}"] if known else []


def run_bazel(project: Project, *arguments: str) -> str:
    """Run the pinned Bazel in a project, and return its standard output."""
    with setting_up(), building():
        command = bazel.command_line(arguments, project.root)
        with subprocess.Popen(
            command, cwd=project.root, env=bazel.environment(), stdout=subprocess.PIPE, text=True
        ) as client:
            output = _wait_for(client)
    if client.returncode:
        raise CkbError(f"Bazel failed with status {client.returncode}. Its messages are above.")
    return output


def _wait_for(client: "subprocess.Popen[str]") -> str:
    """Compilers are the server's children, so a client that is killed would leave them running."""
    try:
        return client.communicate()[0]
    except KeyboardInterrupt:
        while client.returncode is None:
            with suppress(KeyboardInterrupt):
                # This asks it to cancel, and unlike SIGINT is not counted towards three Ctrl-Cs.
                client.terminate()
                client.communicate()
        raise

"""tests/consumer uses ckb as a dependency: as a module on Bazel 9, and by WORKSPACE on 7."""

import json
import re
import tarfile

import pytest

from ckb_setup import bazel
from tests.support.workspace import CHECKOUT, Workspace


def consumer(folder, **env):
    checkout = Workspace.copy_of_checkout(folder / "ckb").root
    return Workspace(checkout / "tests/consumer", wrapper=checkout / "tools/bazel", env=env)


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    with consumer(tmp_path_factory.mktemp("module")) as workspace:
        yield workspace


def test_a_module_packages_its_own_catalog(module):
    module.bazel("build", "//:package_gfx90a_xnack_on")
    with tarfile.open(module.root / "bazel-bin/ckb-gfx90a_xnack_on.tar.gz") as package:
        [name] = [name for name in package.getnames() if name.endswith("/manifest.json")]
        manifest = json.load(package.extractfile(name))
    built = [(each["name"], each["arch"]) for each in manifest["instances"]]
    assert built == [("fwd2d_f32_reference", "gfx90a:xnack+")]


def test_a_module_has_the_targets_of_its_archs_and_filters(module):
    targets = module.bazel("query", "kind('ckb_(instance|package)', //:all)").stdout.split()
    assert set(targets) == {
        f"//:{start}{arch}"
        for start in ("fwd2d_f32_reference.", "package_")
        for arch in ("gfx90a_xnack_on", "gfx1101")
    }


def test_a_module_with_other_dependencies_gets_them_from_its_registry(module, tmp_path):
    # A registry on disk, with ckb's stand-ins as Bazel's own dependencies.
    rc_file = bazel.command_line(["version"], CHECKOUT)[-2].removeprefix("--bazelrc=")
    with open(rc_file) as lines:  # noqa: PTH123
        stand_ins = dict(re.findall(r"--override_module=([^=]+)=(.+)", lines.read()))
    del stand_ins["rules_cc"]
    entry = tmp_path / "modules/rules_cc/99.0"
    entry.mkdir(parents=True)
    (entry / "MODULE.bazel").write_text('module(name = "rules_cc", version = "99.0")')
    (entry / "BUILD").write_text('filegroup(name = "from_the_registry")')
    (entry / "source.json").write_text(json.dumps({"type": "local_path", "path": str(entry)}))
    (tmp_path / "bazel_registry.json").write_text("{}")
    (entry.with_name("0.2.14")).mkdir()
    (entry.with_name("0.2.14") / "MODULE.bazel").write_text(
        'module(name = "rules_cc", version = "0.2.14")'
    )
    options = [f"--override_module={name}={path}" for name, path in stand_ins.items()]

    file = module.root / "MODULE.bazel"
    original = file.read_text()
    file.write_text(original + 'bazel_dep(name = "rules_cc", version = "99.0")\n')
    try:
        query = ("query", f"--registry={tmp_path.as_uri()}", *options, "@rules_cc//:all")
        assert module.bazel(*query).stdout.split() == ["@rules_cc//:from_the_registry"]
    finally:
        file.write_text(original)


def test_a_workspace_on_bazel_7_links_and_runs_a_program(tmp_path):
    with consumer(tmp_path, USE_BAZEL_VERSION="7.7.1") as workspace:
        result = workspace.bazel("run", "--noenable_bzlmod", "//program:list_instances")
        assert workspace.bazel("info", "--noenable_bzlmod", "release").stdout.startswith(
            "release 7.7.1"
        )
    assert result.stdout.splitlines() == ["fwd2d_f32_reference gfx1101", "hipErrorNoDevice"]

"""ckb's instance strings are those of CK's own reflection."""

import subprocess

from ckb.model import Direction
from ckb.operators import kind_of
from tests.support import toolchain

REFLECTED = {
    *((Direction.FORWARD, kind) for kind in ("xdl", "xdl_v3", "wmma", "dl", "large_tensor")),
    (Direction.BACKWARD_WEIGHT, "xdl"),
}


def covering_sample(instances):
    """Yields instances until each value of each op's every parameter has appeared."""
    seen = set()
    for instance in instances:
        kind = kind_of(instance)
        values = {(kind, *argument) for argument in kind.arguments(instance)}
        if (kind.direction, kind.name) in REFLECTED and not values <= seen:
            seen |= values
            yield instance


def test_instance_strings_agree_with_ck(library, tmp_path):
    sample = list(covering_sample(library.instances))
    # Constructing an op takes seconds. So one of each is constructed, and the rest go through the
    # function that GetInstanceString() forwards to.
    constructed = {kind_of(instance): instance for instance in reversed(sample)}
    lines = ['#include "ck_tile/builder/reflect/instance_traits_util.hpp"']
    lines += [f'#include "{header}"' for kind in constructed for header in kind.headers]
    lines.append("int main() {")
    for instance in sample:
        op = kind_of(instance).cpp_type(instance)
        if instance in constructed.values():
            lines.append(f"std::puts({op}{{}}.GetInstanceString().c_str());")
        else:
            lines.append(f"std::puts(ck_tile::reflect::instance_string<{op}>().c_str());")
    source, program = tmp_path / "strings.cpp", tmp_path / "strings"
    source.write_text("\n".join([*lines, "}"]))
    builder = toolchain.CK_ROOT / "experimental/builder/include"
    toolchain.host_program(source, program, "-DCK_EXPERIMENTAL_BUILDER", f"-I{builder}")

    printed = subprocess.run([program], check=True, capture_output=True, text=True).stdout

    assert len(constructed) == len(REFLECTED)
    assert printed.splitlines() == [kind_of(each).instance_string(each) for each in sample]

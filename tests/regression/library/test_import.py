"""The compiler, reading CK's own sources, agrees with what ckb read from them."""

import dataclasses
import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from ckb.model import Condition
from ckb.operators import kind_of
from ckb.operators.convolution.interfaces import interface_type
from tests.regression.library import ck_sources
from tests.support import toolchain

# CK declares this function, but neither defines nor calls it.
UNDEFINED = "add_device_grouped_conv2d_fwd_xdl_merged_groups_ngchw_gkcyx_ngkhw_int8_instances"
# Two of CK's headers each define a kernel of this name.
CLASHING = "kernel_batched_gemm_xdlops_bwd_weight"
FLAGS = ("-DCK_USE_XDL", "-DCK_USE_WMMA", f"-I{Path(__file__).parent}")


def write_proof(path, sources, instances, factories):
    """Writes a program that runs CK's `factories` and prints the `instances` that they add."""
    joined = ck_sources.join(sources)
    declared = "ck::tensor_operation::device::instance"
    lines = [
        f'#define {CLASHING} kernel_{number}\n#include "{header}"\n#undef {CLASHING}'
        for number, header in enumerate((*joined.includes, *ck_sources.FACTORY_HEADERS))
    ]
    lines.append('#include "proof.hpp"')
    for index, instance in enumerate(instances):
        lines.append(f"RENDERED({index}, {kind_of(instance).cpp_type(instance)});")
    lines += [joined.code, '#line 1 "main"', "int main() {"]
    for factory in factories:
        interface = interface_type(factory.signature)
        lines.append(f"(void)sizeof(proof::declared<{interface}>({declared}::{factory.function}));")
        if factory.function != UNDEFINED:
            lines.append(f"proof::run<{interface}>(defined::{factory.function});")
    path.write_text("\n".join([*lines, "}"]))
    return path


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    return ck_sources.listed_by_cmake(tmp_path_factory.mktemp("cmake"))


@pytest.fixture(scope="module")
def proof(library, sources, tmp_path_factory):
    """It compiles only if each of CK's ops is, by std::is_same_v, one of ckb's instances."""
    folder = tmp_path_factory.mktemp("proof")
    source = write_proof(folder / "proof.cpp", sources, library.instances, library.factories)
    return toolchain.host_program(source, folder / "proof", *FLAGS)


def test_every_function_adds_the_same_instances_in_the_same_order(library, proof):
    slots = defaultdict(list)
    for index, instance in enumerate(library.instances):
        assert instance.factories
        for slot in instance.factories:
            slots[slot.function, instance.signature].append((slot.position, slot.condition, index))
    factories = [factory for factory in library.factories if factory.function != UNDEFINED]
    output = subprocess.run([proof], check=True, capture_output=True, text=True).stdout
    lines = iter(output.splitlines())

    for factory in factories:
        ordered = sorted(slots.pop((factory.function, factory.signature), ()))
        assert [position for position, *_ in ordered] == list(range(len(ordered)))
        for absent in (Condition.EXCEPT_GFX950, Condition.ONLY_GFX950):
            imported = [index for _, condition, index in ordered if condition is not absent]
            assert imported == list(map(int, next(lines).split())), factory.function

    assert not slots
    assert len(set(output.split())) == len(library.instances)


def test_every_function_that_ck_defines_is_imported(library, proof):
    symbols = toolchain.llvm("llvm-objdump", "--demangle", "--syms", proof).stdout
    defined = re.findall(r" g +F \.text.* ck::[\w:]+::(add_device_\w+)\(", symbols)

    assert Counter([*defined, UNDEFINED]) == Counter(each.function for each in library.factories)


def test_every_function_that_the_factory_headers_name_is_imported(library):
    files = ck_sources.FACTORY_HEADERS[0].parent.glob("grouped_convolution_*")
    named = {name for path in files for name in re.findall(r"add_device_\w+", path.read_text())}

    assert named == {factory.function for factory in library.factories}


def test_one_changed_argument_fails_the_proof(library, sources, tmp_path):
    sources = [source for source in sources if "grouped_conv1d_fwd" in source.parts]
    instances = [each for each in library.instances if "conv1d_fwd" in each.factories[0].function]
    victim = instances[0]
    block = victim.algorithm.thread_block
    block = block.model_copy(update={"block_size": 2 * block.block_size})
    algorithm = victim.algorithm.model_copy(update={"thread_block": block})
    instances[0] = dataclasses.replace(victim, algorithm=algorithm)
    source = write_proof(tmp_path / "mutant.cpp", sources, instances, factories=())

    result = toolchain.hipcc(*FLAGS, "--cuda-host-only", "-fsyntax-only", source, check=False)

    errors = re.findall(r"error: .*", result.stderr)
    assert len(errors) == 1
    assert "CK has an op that ckb does not render" in errors[0]

"""Joins the sources of CK's instance library into one translation unit, without ckb's help.

CK's CMake files name the sources, and the compiler resolves their aliases and conditions. The
text is edited in two ways: tuples of ops are named and not constructed, and each set of instance
headers gets a namespace of its own, because different headers define the same constants.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tests.support import cmake, toolchain

INCLUDE_DIR = toolchain.CK_ROOT / "library/include"
FACTORY_HEADERS = sorted(INCLUDE_DIR.glob("ck/library/*/gpu/grouped_convolution_*.hpp"))

INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
CONSTRUCTION = re.compile(r"\{\}(?=\s*\)\s*;)")
EXPLICIT_GEMM = re.compile(r"add_explicit_gemm_device_operation_instances(<[^;]+>)\(\s*instances\)")


@dataclass
class Joined:
    includes: list[str]
    code: str
    """It puts every function that the sources define into the namespace `defined`."""


def listed_by_cmake(build_dir):
    cmake.configure(Path(__file__).parent, build_dir, CK_ROOT=toolchain.CK_ROOT)
    return sorted(map(Path, (build_dir / "sources.txt").read_text().splitlines()))


def join(sources):
    groups = defaultdict(dict)
    for source in sources:
        includes = INCLUDE.findall(source.read_text())
        files = [source.parent / name for name in includes if name.endswith(".inc")] + [source]
        includes = INCLUDE.findall(files[0].read_text())
        headers = tuple(INCLUDE_DIR / name for name in includes if is_instance_header(name))
        groups[headers] |= dict.fromkeys(files)

    includes, code = {}, []
    for number, (headers, files) in enumerate(groups.items()):
        code.append(f"#define instance instance::group{number}")
        for path in (*headers, *files):
            text = path.read_text()
            includes |= dict.fromkeys(filter(is_needed, INCLUDE.findall(text)))
            code.append(f'#line 1 "{path}"\n{name_only(INCLUDE.sub("", text))}')
        code.append("#undef instance")
        group = f"ck::tensor_operation::device::instance::group{number}"
        code.append(f"namespace defined {{ using namespace {group}; }}")
    return Joined(list(includes), "\n".join(code))


def is_instance_header(name):
    return "/gpu/grouped_conv_" in name


def is_needed(name):
    return not (is_instance_header(name) or "/add_" in name or name.endswith(".inc"))


def name_only(text):
    text = EXPLICIT_GEMM.sub(
        r"add_device_operation_instances(instances, ::proof::ExplicitGemm\1::type)", text
    )
    return CONSTRUCTION.sub("", text)

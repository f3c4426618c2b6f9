"""What a compiler can do of the `fast` pipeline. rules/private/codegen.bzl puts it to use."""

import tempfile
from pathlib import Path
from typing import TypedDict

from ckb_setup.process import SetupError, run
from ckb_setup.toolchain import Description, is_older

# CK's flags paste every function into its kernel before any is simplified, which makes hundreds of
# thousands of instructions. Here a function's variables become registers before a caller takes it.
_BOTTOM_UP = "cgscc(inline<only-mandatory>,function(sroa<modify-cfg>)),globaldce"
# By name, `internalize` would drop the kernels too. The linker does its work.
_REPLACED = {",always-inline,": f",{_BOTTOM_UP},", ",internalize,": ","}
_INTERPRETS_CK = "21"
_EMPTY_KERNEL = "__attribute__((global)) void kernel() {}\n"


class FastPipeline(TypedDict):
    """`passes` are empty if the compiler can't list its own, or its linker can't run them."""

    passes: str
    interpreter: bool


def probe(rocm: Path, description: Description) -> FastPipeline:
    """Take the compiler's own passes for CK's flags, and change only how they inline."""
    interpreter = not is_older(description["versions"]["clang"], _INTERPRETS_CK)
    try:
        passes = _compile(rocm, description, "-S", "-mllvm", "-print-pipeline-passes").strip()
        for old, new in _REPLACED.items():
            passes = passes.replace(old, new)
        linked = ("-foffload-lto", "-Xoffload-linker", f"--lto-newpm-passes={passes}")
        _compile(rocm, description, "-c", *linked)
    except SetupError:
        passes = ""
    return {"passes": passes if _BOTTOM_UP in passes else "", "interpreter": interpreter}


def _compile(rocm: Path, description: Description, *flags: str) -> str:
    arch = f"--offload-arch={description['processors'][-1]}"
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "probe.hip")
        source.write_text(_EMPTY_KERNEL)
        return run(
            rocm / "llvm/bin/clang++",
            *(arch, "--cuda-device-only", "--no-gpu-bundle-output", "-O3", *description["flags"]),
            *("--no-default-config", "-no-canonical-prefixes", "-nogpuinc", "-nogpulib"),
            *("-nostdinc", *flags, str(source), "-o", f"{source}.out"),
            env={},
        )

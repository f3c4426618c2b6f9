"""Makes one object of a shard's host pass and a compressed fat binary of its code objects."""

import subprocess
import tempfile
from pathlib import Path

from ckb_actions import command_line
from ckb_actions.host_object import CREATE_PREFIX, fat_binary_symbol, private_symbols

_FAT_BINARY = """\
.section .hip_fatbin,"a",@progbits
.globl {symbol}
.p2align 12
{symbol}:
.incbin "bundle"
.section .note.GNU-stack,"",@progbits
"""


def join(llvm_bin: Path, host_object: Path, code_objects: dict[str, Path], out: Path) -> None:
    """Write `out`, in which only the instances' constructors are global."""
    with tempfile.TemporaryDirectory() as scratch:

        def run(tool: str, *arguments: str | Path) -> None:
            subprocess.run([llvm_bin.absolute() / tool, *arguments], check=True, cwd=scratch)

        targets = (f"hipv4-amdgcn-amd-amdhsa--{arch}" for arch in code_objects)
        run(
            "clang-offload-bundler",
            *("-type=o", "-bundle-align=4096", "-compress", "-output=bundle"),
            f"-targets=host-x86_64-unknown-linux-gnu,{','.join(targets)}",
            "-input=/dev/null",
            *(f"-input={path.absolute()}" for path in code_objects.values()),
        )
        assembly = _FAT_BINARY.format(symbol=fat_binary_symbol(host_object))
        Path(scratch, "bundle.s").write_text(assembly)
        run("clang++", "--no-default-config", "-c", "bundle.s")
        run("ld.lld", "-r", host_object.absolute(), "bundle.o", "-o", "joined.o")
        # CK's mangled names are a third of the object. A backtrace shows the shard's name instead.
        names = (f"{symbol} {out.stem}\n" for symbol in private_symbols(host_object))
        Path(scratch, "names").write_text("".join(names))
        # Two shards may hold the same helper kernel for different archs. If the linker merged their
        # handles, the runtime would look in one fat binary only.
        run(
            "llvm-objcopy",
            *("--remove-section=.group", "--remove-section=.llvm_addrsig", "--wildcard"),
            f"--keep-global-symbol={CREATE_PREFIX}*",
            *("--redefine-syms=names", "--strip-unneeded", "joined.o", out.absolute()),
        )


def main() -> None:
    """Join one shard."""
    parser = command_line.parser(__doc__)
    for name in ("--llvm-bin", "--host-object", "--out"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--code-object", nargs=2, action="append", metavar=("ARCH", "FILE"))
    options = parser.parse_args()
    code_objects = {arch: Path(path) for arch, path in options.code_object}
    join(options.llvm_bin, options.host_object, code_objects, options.out)


if __name__ == "__main__":
    main()

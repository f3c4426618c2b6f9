"""Deletes single instructions from the kernels of an unpacked package."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.elffile import ELFFile

from tests.support.fat_binaries import bundles, unbundle
from tests.support.toolchain import llvm

_LIBRARY = "lib/libckb.so"
_INSTRUCTION = re.compile(r"^\t(.*?)\s*// ([0-9A-F]+):((?: [0-9A-F]{8})+)", re.MULTILINE)
_NOP = bytes.fromhex("000080bf")


@dataclass(frozen=True)
class Instruction:
    text: str
    code_object: Path
    bundle: bytes
    offset: int
    size: int

    def __str__(self):
        return f"{self.offset:#x}: {self.text}"


class Saboteur:
    """For a package of one arch. Each deletion undoes the one before it."""

    def __init__(self, package, scratch):
        self._package, self._scratch = package, scratch
        self._original = (package / _LIBRARY).read_bytes()
        [(self._arch, files)] = unbundle(package / _LIBRARY, scratch).items()
        self._bundles = dict(zip(files, bundles(package / _LIBRARY), strict=True))

    def instructions(self, pattern):
        """All whose text starts like this."""
        for path, bundle in self._bundles.items():
            with path.open("rb") as file:
                text = ELFFile(file).get_section_by_name(".text")
            shift = text["sh_offset"] - text["sh_addr"]
            for line, address, words in _INSTRUCTION.findall(
                llvm("llvm-objdump", "-d", path).stdout
            ):
                if re.match(pattern, line):
                    offset, size = int(address, 16) + shift, 4 * len(words.split())
                    yield Instruction(line, path, bundle, offset, size)

    def delete(self, instruction):
        code = bytearray(instruction.code_object.read_bytes())
        end = instruction.offset + instruction.size
        code[instruction.offset : end] = _NOP * (instruction.size // len(_NOP))
        bundle = self._bundle(code)
        assert len(bundle) <= len(instruction.bundle)
        padded = bundle.ljust(len(instruction.bundle), b"\0")
        library = self._original.replace(instruction.bundle, padded)
        (self._package / _LIBRARY).write_bytes(library)

        manifest = json.loads((self._package / "manifest.json").read_text())
        manifest["sha256"][_LIBRARY] = hashlib.sha256(library).hexdigest()
        (self._package / "manifest.json").write_text(json.dumps(manifest))

    def _bundle(self, code):
        """Compressed harder than the original, so that it fits in its place."""
        source, bundle = self._scratch / "patched.co", self._scratch / "patched.bundle"
        source.write_bytes(code)
        llvm(
            "clang-offload-bundler",
            *("-type=o", "-bundle-align=4096", "-compress", "-compression-level=12"),
            f"-targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--{self._arch}",
            *("-input=/dev/null", f"-input={source}", f"-output={bundle}"),
        )
        return bundle.read_bytes()

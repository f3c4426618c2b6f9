"""Takes the device code back out of a library, with LLVM's tools and none of ckb's."""

import struct

from elftools.elf.elffile import ELFFile

from tests.support.toolchain import llvm

_COMPRESSED_HEADER = struct.Struct("<4sHHI")
_DEVICE = "hipv4-amdgcn-amd-amdhsa--"


def bundles(binary):
    """Each compressed offload bundle of a linked program or library."""
    with binary.open("rb") as file:
        section = ELFFile(file).get_section_by_name(".hip_fatbin").data()
    offset = 0
    while offset < len(section):
        magic, version, _, size = _COMPRESSED_HEADER.unpack_from(section, offset)
        # The pinned HIP runtime is older than version 3.
        assert (magic, version) == (b"CCOB", 2)
        yield section[offset : offset + size]
        offset += size + -size % 4096


def unbundle(binary, folder):
    """Map each arch to the files of its code objects."""
    found = {}
    for number, data in enumerate(bundles(binary)):
        bundle = folder / f"{number}.bundle"
        bundle.write_bytes(data)
        bundler = ("clang-offload-bundler", "-type=o", f"-input={bundle}")
        for target in llvm(*bundler, "-list").stdout.split():
            if target.startswith(_DEVICE):
                arch = target.removeprefix(_DEVICE)
                found.setdefault(arch, []).append(folder / f"{number}.{arch}.co")
                llvm(*bundler, "-unbundle", f"-targets={target}", f"-output={found[arch][-1]}")
    return found

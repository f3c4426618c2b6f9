"""Unpacks split packages, and reads kpack with none of ckb's code."""

import struct
import tarfile
from pathlib import Path

import msgpack
from elftools.elf.elffile import ELFFile

ARCHS = ("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1201")


def install(folder, *archs, source="kernels/kpack"):
    """Lays the host's part and those of some archs over each other, and returns the package."""
    for part in ("generic", *archs):
        with tarfile.open(Path(source, f"ckb_{part}.tar.gz")) as package:
            wanted = [
                x for x in package if not x.name.startswith(("ckb/include/ck/", "ckb/include/ck_"))
            ]
            package.extractall(folder, wanted, filter="data")
    return folder / "ckb"


def read_archive(path):
    """Its table, and the code object of each entry."""
    data = path.read_bytes()
    magic, version, start, zeros = struct.unpack_from("<4sIQ48s", data)
    assert (magic, version, zeros) == (b"KPAK", 1, bytes(48))
    table = msgpack.unpackb(data[start:])
    [arch] = table["gfx_arches"]
    blobs = [data[each["offset"] :][: each["size"]] for each in table["blobs"]]
    return table, {name: blobs[by_arch[arch]["ordinal"]] for name, by_arch in table["toc"].items()}


def markers(library):
    """The magic, the index and the marker of each of a library's wrappers."""
    with library.open("rb") as file:
        elf = ELFFile(file)
        wrappers, marked = map(elf.get_section_by_name, (".hipFatBinSegment", ".rocm_kpack_ref"))
        relocations = elf.get_section_by_name(".rela.dyn").iter_relocations()
        pointers = {each["r_offset"]: each["r_addend"] for each in relocations}
        for number, (magic, index) in enumerate(struct.iter_unpack("<I12xQ", wrappers.data())):
            reader = msgpack.Unpacker()
            address = pointers[wrappers["sh_addr"] + 24 * number + 8]
            reader.feed(marked.data()[address - marked["sh_addr"] :])
            yield magic, index, reader.unpack()

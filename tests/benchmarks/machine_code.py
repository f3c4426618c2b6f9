"""The kernels in object files, by their bytes."""

import hashlib
import tempfile
from pathlib import Path

from elftools.elf.elffile import ELFFile

from tests.support.fat_binaries import unbundle

# In a kernel's descriptor, the distance to its code, which depends on the file's other kernels.
_ENTRY_OFFSET = slice(16, 24)


def kernels(objects):
    """The arch, the name and a hash of the code and the descriptor of each kernel."""
    found = set()
    for path in objects:
        with tempfile.TemporaryDirectory() as folder:
            for arch, code_objects in unbundle(path, Path(folder)).items():
                found |= {(arch, *kernel) for each in code_objects for kernel in _read(each)}
    return found


def _read(path):
    data = path.read_bytes()
    with path.open("rb") as file:
        elf, contents = ELFFile(file), {}
        for symbol in elf.get_section_by_name(".dynsym").iter_symbols():
            for start in elf.address_offsets(symbol["st_value"]):
                contents[symbol.name] = bytearray(data[start : start + symbol["st_size"]])
    for name, code in contents.items():
        if descriptor := contents.get(f"{name}.kd"):
            del descriptor[_ENTRY_OFFSET]
            # A kernel in an unnamed namespace has its file's ID after a dot.
            yield name.partition(".")[0], hashlib.sha256(code + descriptor).hexdigest()

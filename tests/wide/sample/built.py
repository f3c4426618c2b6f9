"""The instances of built.txt. As a program, it writes their repository.

They add what Debian leaves out: gfx942, with TF32 and bf16 atomics.
"""

from pathlib import Path

from tests.wide.batches import Batch, write_repository
from tests.wide.sample.library import library


def batches():
    """Each paragraph of the file is an arch, then names."""
    by_name = {each.name: each for each in library()}
    paragraphs = map(str.split, Path(__file__).with_name("built.txt").read_text().split("\n\n"))
    return [Batch(arch, tuple(by_name[name] for name in names)) for arch, *names in paragraphs]


if __name__ == "__main__":
    write_repository(batches())

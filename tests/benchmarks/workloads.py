"""Parts of CK's library, each as CK's source files and as ckb's instances, and an edit to both."""

import re
from dataclasses import dataclass, replace
from functools import cache, cached_property

import ckb
from ckb.model.cpp import CppType
from ckb.operators import kind_of
from tests.support.toolchain import CK_ROOT

INSTANCE_SOURCES = CK_ROOT / "library/src/tensor_operation_instance/gpu"
_TUPLE = re.compile(r"add_device_operation_instances\(\s*instances,\s*(\w+)<")
_INSTANCE_HEADER = re.compile(r'#include "(.+/gpu/grouped_conv_.+)"')


@cache
def library():
    return ckb.read_library(CK_ROOT)


def instances_in(sources):
    """The instances that CK's files add, by their first places in those files' functions."""
    named = {name for path in sources for name in re.findall(r"add_device_\w+", path.read_text())}
    places = {
        each: min(slots)
        for each in library().instances
        if (slots := [(x.function, x.position) for x in each.factories if x.function in named])
    }
    return sorted(places, key=places.get)


@dataclass(frozen=True)
class Workload:
    patterns: tuple[str, ...]
    """Its files. All of them take their instances from one tuple of tiles."""

    @cached_property
    def sources(self):
        return sorted(path for each in self.patterns for path in INSTANCE_SOURCES.glob(each))

    @cached_property
    def instances(self):
        return instances_in(self.sources)

    @property
    def header(self):
        """The file that holds the tuple, as sources include it."""
        return _INSTANCE_HEADER.search(self.sources[0].read_text())[1]

    def edited(self, instance):
        """The edit makes the tuple's first tile write B to LDS in vectors of half the width."""
        tile = self.instances[0].algorithm
        if instance.algorithm != tile:
            return instance
        width = tile.transfer.b.lds_transfer.lds_dst_scalar_per_vector // 2
        change = {"b": {"lds_transfer": {"lds_dst_scalar_per_vector": width}}}
        return replace(instance, algorithm=ckb.vary(tile, transfer=change))

    def edited_header(self, text):
        first, kind = self.instances[0], kind_of(self.instances[0])
        name, op = _TUPLE.search(self.sources[0].read_text())[1], kind.template.unqualified
        row = re.compile(rf"{op}<.*>").search(text, text.index(f"using {name} "))
        arguments = list(CppType.parse(row[0]).args)
        pairs = zip(kind.arguments(first), kind.arguments(self.edited(first)), strict=True)
        for place, (old, new) in enumerate(pairs):
            if old != new:
                arguments[place] = CppType(new[1])
        return f"{text[: row.start()]}{CppType(op, tuple(arguments))}{text[row.end() :]}"


WORKLOADS = {
    "forward": Workload(
        (
            "grouped_conv?d_fwd/xdl/*_n*hwgc_*_f16_16x16_instance.cpp",
            "grouped_conv?d_fwd_*clamp/xdl/*_n*hwgc_*_fp16_16x16_instance.cpp",
        )
    ),
    "backward_weight": Workload(
        ("grouped_conv[23]d_bwd_weight/xdl/*/*_xdl_gn*hwc_*hwk_f16_instance.cpp",)
    ),
}

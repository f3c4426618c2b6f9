"""The other end of reading.hpp."""

import re
from dataclasses import astuple


def words_of(signature, shape):
    words = [signature.direction, signature.spatial_dim]
    for each in signature.operands:
        words += [each.layout, each.data_type, each.operation, len(each.auxiliary_types)]
        words += map(" ".join, zip(each.auxiliary_layouts, each.auxiliary_types, strict=True))
    return re.sub("[(),]", "", " ".join(map(str, [*words, *astuple(shape), shape.pads]))) + "\n"

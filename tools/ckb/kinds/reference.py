"""ckb's own plain convolution, against which the other kinds are checked."""

from typing import Literal

from ckb.kinds.base.ids import Id
from ckb.kinds.base.kind import Cost, Kind
from ckb.kinds.base.native import SIGNATURE, signature_words
from ckb.kinds.base.template import Template
from ckb.kinds.rules import signature as takes
from ckb.model import Algorithm, Direction


class Reference(Algorithm):
    """One thread for each element of the result. It is slow, and has nothing to tune."""

    kind: Literal["reference"] = "reference"


KINDS = tuple(
    Kind(
        direction=direction,
        algorithm=Reference,
        headers=("ckb/reference.hpp",),
        template=Template("ckb::Reference", SIGNATURE),
        id=Id("$Op<$Words>", Words=lambda instance: signature_words(instance.signature)),
        matrix_unit=None,
        native=True,
        cost=Cost(1, 20),
        rules=(takes.specializations(),),
    )
    for direction in Direction
)

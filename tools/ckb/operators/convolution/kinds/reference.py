"""ckb's own plain convolution, against which the other kinds are checked."""

from typing import Literal

from ckb.kinds.ids import Id
from ckb.kinds.kind import Cost, Kind
from ckb.kinds.template import Template
from ckb.model import Algorithm, Direction
from ckb.operators.convolution import takes
from ckb.operators.convolution.native import SIGNATURE, signature_words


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
        checks=(),
    )
    for direction in Direction
)

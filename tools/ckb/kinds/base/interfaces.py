"""CK's abstract ops, through which its consumers know an instance."""

from typing import NamedTuple

from ckb.errors import CkbError
from ckb.kinds.base import columns as c
from ckb.kinds.base.syntax import DEVICE
from ckb.kinds.base.template import Template
from ckb.model import Algorithm, Direction, Instance, Operation, Signature
from ckb.model.cpp import CppType


class _Interface(NamedTuple):
    direction: Direction
    header: str
    template: Template


_ABDE = (c.DIMENSION, *c.LAYOUTS, *c.AB_TYPES, *c.DE_TYPES, *c.OPERATIONS, *c.DATA_COMPUTE_TYPES)
_FORWARD = _Interface(
    Direction.FORWARD,
    "fwd_multiple_abd",
    Template(f"{DEVICE}::DeviceGroupedConvFwdMultipleABD", *_ABDE),
)
_DATA = _Interface(
    Direction.BACKWARD_DATA,
    "bwd_data_multiple_d",
    Template(f"{DEVICE}::DeviceGroupedConvBwdDataMultipleD", *_ABDE),
)
_WEIGHT = _Interface(
    Direction.BACKWARD_WEIGHT,
    "bwd_weight",
    Template(
        f"{DEVICE}::DeviceGroupedConvBwdWeight",
        c.DIMENSION,
        *c.WEIGHT_LAYOUTS,
        *c.WEIGHT_TYPES,
        *c.WEIGHT_OPERATIONS,
        *c.WEIGHT_COMPUTE_TYPES,
    ),
)
_FUSED_WEIGHT = _Interface(
    Direction.BACKWARD_WEIGHT,
    "bwd_weight_multiple_d",
    Template(
        f"{DEVICE}::DeviceGroupedConvBwdWeightMultipleD",
        c.DIMENSION,
        *c.WEIGHT_LAYOUTS,
        c.DS_LAYOUT,
        *c.WEIGHT_TYPES,
        c.DS_TYPE,
        *c.WEIGHT_OPERATIONS,
        *c.WEIGHT_COMPUTE_TYPES,
    ),
)
_BY_NAME = {each.template.unqualified: each for each in (_FORWARD, _DATA, _WEIGHT, _FUSED_WEIGHT)}


def _interface(signature: Signature) -> _Interface:
    if signature.direction is Direction.BACKWARD_WEIGHT:
        return _WEIGHT if signature.weight.operation is Operation.PASS_THROUGH else _FUSED_WEIGHT
    return _FORWARD if signature.direction is Direction.FORWARD else _DATA


def interface_type(signature: Signature) -> str:
    """The C++ type of the abstract op from which every CK op of this signature derives."""
    return _interface(signature).template.cpp(Instance("any", signature, Algorithm(kind="any")))


def interface_header(signature: Signature) -> str:
    """The header that declares `interface_type(signature)`."""
    return f"ck/tensor_operation/gpu/device/device_grouped_conv_{_interface(signature).header}.hpp"


def signature_from_interface(node: CppType) -> Signature:
    """The signature that one of CK's abstract ops stands for."""
    if node.unqualified not in _BY_NAME:
        raise CkbError(f"{node.name} is not one of CK's interfaces ({', '.join(_BY_NAME)}).")
    interface = _BY_NAME[node.unqualified]
    return interface.template.read_signature(interface.direction, node)

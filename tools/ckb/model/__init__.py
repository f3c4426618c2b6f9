"""What to compute, how, and on which GPU."""

from ckb.model.algorithm import (
    Algorithm,
    GemmSpecialization,
    LoopScheduler,
    PipelineVersion,
    Scheduler,
    ThreadBlock,
    TileSize,
)
from ckb.model.base import Model
from ckb.model.choices import DataType, Direction, Layout, Operation, Specialization
from ckb.model.instance import (
    Condition,
    FactorySlot,
    Instance,
    Policy,
    instance_name,
    reconcile_policies,
)
from ckb.model.signature import Auxiliary, Operand, Signature, Tensor

__all__ = [
    "Algorithm",
    "Auxiliary",
    "Condition",
    "DataType",
    "Direction",
    "FactorySlot",
    "GemmSpecialization",
    "Instance",
    "Layout",
    "LoopScheduler",
    "Model",
    "Operand",
    "Operation",
    "PipelineVersion",
    "Policy",
    "Scheduler",
    "Signature",
    "Specialization",
    "Tensor",
    "ThreadBlock",
    "TileSize",
    "instance_name",
    "reconcile_policies",
]

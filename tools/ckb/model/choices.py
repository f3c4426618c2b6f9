"""The named choices of a signature: direction, data type, layout and fused operation."""

from collections.abc import Mapping
from enum import auto
from typing import Literal

from ckb.model.base import Choice

Role = Literal["input", "weight", "output"]
ROLES: tuple[Role, Role, Role] = ("input", "weight", "output")


class Direction(Choice):
    """Which of a convolution's three tensors is computed from the other two."""

    FORWARD = auto()
    BACKWARD_DATA = auto()
    BACKWARD_WEIGHT = auto()

    @classmethod
    def _aliases(cls) -> Mapping[str, str]:
        return {"fwd": "forward", "bwddata": "backward_data", "bwdweight": "backward_weight"}

    @property
    def slug(self) -> str:
        """The short form for names: fwd, bwd_data or bwd_weight."""
        return self.replace("forward", "fwd").replace("backward", "bwd")

    @property
    def gemm_roles(self) -> tuple[Role, Role, Role]:
        """The tensors that play A, B and E in the implicit GEMM, E = A x B."""
        return _GEMM_ROLES[self]


_GEMM_ROLES: Mapping[Direction, tuple[Role, Role, Role]] = {
    Direction.FORWARD: ("input", "weight", "output"),
    Direction.BACKWARD_DATA: ("output", "weight", "input"),
    Direction.BACKWARD_WEIGHT: ("output", "input", "weight"),
}


class DataType(Choice):
    """An element type. tf32 is stored as fp32, and int32 mostly serves as an accumulator."""

    FP32 = auto()
    TF32 = auto()
    FP16 = auto()
    BF16 = auto()
    FP8 = auto()
    BF8 = auto()
    INT8 = auto()
    INT32 = auto()

    @classmethod
    def _aliases(cls) -> Mapping[str, str]:
        spellings = {
            "fp32": "f32 float float32",
            "tf32": "tf32t",
            "fp16": "f16 half halft float16",
            "bf16": "bhalft bfloat16 bfp16",
            "fp8": "f8 f8t",
            "bf8": "bf8t",
            "int8": "i8 s8 int8t",
            "int32": "i32 s32 int int32t",
        }
        return {alias: value for value, text in spellings.items() for alias in text.split()}

    @property
    def bytes(self) -> int:
        """The size of one element."""
        return 4 if self.endswith("32") else 2 if self.endswith("16") else 1

    @property
    def storage(self) -> "DataType":
        """The type that memory holds."""
        return DataType.FP32 if self is DataType.TF32 else self

    @property
    def is_fp8(self) -> bool:
        """Whether this is an 8-bit float, whose C++ type depends on the arch's FP8 format."""
        return self in (DataType.FP8, DataType.BF8)

    @property
    def is_integer(self) -> bool:
        """Whether this is int8 or int32."""
        return self.startswith("int")


class Layout(Choice):
    """The order of a tensor's dimensions in memory. Names with underscores take any strides."""

    GNWC = "GNWC"
    GNHWC = "GNHWC"
    GNDHWC = "GNDHWC"
    NWGC = "NWGC"
    NHWGC = "NHWGC"
    NDHWGC = "NDHWGC"
    NGCW = "NGCW"
    NGCHW = "NGCHW"
    NGCDHW = "NGCDHW"
    GNCW = "GNCW"
    GNCHW = "GNCHW"
    GNCDHW = "GNCDHW"
    G_NW_C = "G_NW_C"
    G_NHW_C = "G_NHW_C"
    G_NDHW_C = "G_NDHW_C"
    GKXC = "GKXC"
    GKYXC = "GKYXC"
    GKZYXC = "GKZYXC"
    KXGC = "KXGC"
    KYXGC = "KYXGC"
    KZYXGC = "KZYXGC"
    GKCX = "GKCX"
    GKCYX = "GKCYX"
    GKCZYX = "GKCZYX"
    G_K_X_C = "G_K_X_C"
    G_K_YX_C = "G_K_YX_C"
    G_K_ZYX_C = "G_K_ZYX_C"
    GNWK = "GNWK"
    GNHWK = "GNHWK"
    GNDHWK = "GNDHWK"
    NWGK = "NWGK"
    NHWGK = "NHWGK"
    NDHWGK = "NDHWGK"
    NGKW = "NGKW"
    NGKHW = "NGKHW"
    NGKDHW = "NGKDHW"
    GNKW = "GNKW"
    GNKHW = "GNKHW"
    GNKDHW = "GNKDHW"
    G_NW_K = "G_NW_K"
    G_NHW_K = "G_NHW_K"
    G_NDHW_K = "G_NDHW_K"
    GC = "GC"
    G_C = "G_C"
    G_K = "G_K"

    @classmethod
    def _fold(cls, text: str) -> str:
        return text.strip().lower().removesuffix("_strided")

    @property
    def role(self) -> Role | None:
        """The tensor that can have this layout. None for a bias."""
        if self.spatial_dim == 0:
            return None
        return "weight" if "N" not in self else "input" if "C" in self else "output"

    @property
    def spatial_dim(self) -> int:
        """The number of image or filter dimensions."""
        return sum(letter in "DHWZYX" for letter in self)

    @property
    def as_2d(self) -> str:
        """The name of the same order with two spatial dimensions."""
        image, window = "DHW"[-self.spatial_dim :], "ZYX"[-self.spatial_dim :]
        return self.replace(image, "HW").replace(window, "YX")


class Operation(Choice):
    """An elementwise operation that is fused into the reading or writing of a tensor."""

    PASS_THROUGH = auto()
    SCALE = auto()
    CLAMP = auto()
    BILINEAR = auto()
    ADD_CLAMP = auto()
    BIAS_BNORM_CLAMP = auto()
    SCALE_ADD = auto()
    SCALEADD_SCALEADD_RELU = auto()
    CONV_SCALE = auto()
    CONV_INVSCALE = auto()
    CONV_SCALE_ADD = auto()
    CONV_SCALE_RELU = auto()
    SCALE_SCALE_PASS = auto()
    SCALE_SCALE_RELU = auto()
    DYNAMIC_UNARY_OP = auto()

    @classmethod
    def _aliases(cls) -> Mapping[str, str]:
        return {
            "biasnormalizeininferclamp": "bias_bnorm_clamp",
            "biasclamp": "add_clamp",
            "combconvscale": "scale_scale_pass",
            "combconvscalerelu": "scale_scale_relu",
        }

    def auxiliary_layouts(self, own: Layout) -> tuple[Layout, ...]:
        """The usual layouts of the further tensors that this reads, beside one of layout `own`."""
        match self:
            case self.BILINEAR | self.ADD_CLAMP | self.SCALE_ADD | self.CONV_SCALE_ADD:
                return (own,)
            case self.SCALEADD_SCALEADD_RELU:
                return (own, Layout.G_K)
            case self.BIAS_BNORM_CLAMP:
                return (own,) * 5
        return ()


class Specialization(Choice):
    """A promise about the filter, which lets CK simplify its index arithmetic."""

    DEFAULT = auto()
    FILTER_1X1_PAD0 = auto()
    FILTER_1X1_STRIDE1_PAD0 = auto()
    FILTER_3X3 = auto()
    ODD_C = auto()

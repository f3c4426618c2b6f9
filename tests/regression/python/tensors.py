"""What a GPU array library does, on the emulator's memory."""

import ctypes
from ctypes import POINTER, PYFUNCTYPE, c_int, c_int32, c_size_t, c_void_p, py_object

import numpy as np

ROCM = 10
_PROCESS = ctypes.CDLL(None)
_TO_DEVICE, _TO_HOST = 1, 2
_pointer_in = PYFUNCTYPE(c_void_p, py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_new_capsule = PYFUNCTYPE(py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


def channels_last(values, dtype=None):
    return np.moveaxis(np.moveaxis(values, 1, -1).astype(dtype or values.dtype, order="C"), -1, 1)


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("code", ctypes.c_uint8),
        ("rest", c_void_p * 2),
        ("byte_offset", ctypes.c_uint64),
    )


class GpuTensor:
    """A copy in device memory of an array with no gaps. It speaks DLPack as before version 1."""

    def __init__(self, array, *, code=None, device=(ROCM, 0), offset=0):
        self.array, self.code, self.device, self.offset = array, code, device, offset
        self.streams = []
        self.base = c_void_p()
        assert _PROCESS.hipMalloc(ctypes.byref(self.base), c_size_t(offset + array.nbytes)) == 0
        self._copy(self.base.value + offset, array.ctypes.data, _TO_DEVICE)

    def _copy(self, to, source, kind):
        size = c_size_t(self.array.nbytes)
        assert _PROCESS.hipMemcpy(c_void_p(to), c_void_p(source), size, kind) == 0

    def numpy(self):
        copy = np.empty_like(self.array)
        self._copy(copy.ctypes.data, self.base.value + self.offset, _TO_HOST)
        return copy

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, *, stream=None):
        self.streams.append(stream)
        return self.export()

    def export(self):
        capsule = self.array.__dlpack__()
        tensor = _DLTensor.from_address(_pointer_in(capsule, b"dltensor"))
        tensor.data, tensor.byte_offset, tensor.device = self.base, self.offset, self.device
        tensor.code = self.code or tensor.code
        return capsule


CURRENT_STREAM = 700


@PYFUNCTYPE(c_int, py_object, c_void_p)
def _describe(tensor, out):
    tensor.capsule = tensor.export()
    ctypes.memmove(out, _pointer_in(tensor.capsule, b"dltensor"), ctypes.sizeof(_DLTensor))
    return 0


@PYFUNCTYPE(c_int, c_int32, c_int32, POINTER(c_void_p))
def _current_stream(device_type, device_id, out):
    out[0] = CURRENT_STREAM
    return 0


_VERSION_1_3 = 1 | 3 << 32
_FUNCTIONS = [ctypes.cast(each, c_void_p) for each in (_describe, _current_stream)]
_TABLE = (c_void_p * 7)(_VERSION_1_3, None, None, None, None, *_FUNCTIONS)
_TABLE_NAME = b"dlpack_exchange_api"


class ExchangeTensor(GpuTensor):
    """It has DLPack's C interface too, as PyTorch's do."""

    __dlpack_c_exchange_api__ = _new_capsule(_TABLE, _TABLE_NAME, None)

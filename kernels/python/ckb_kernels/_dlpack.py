"""Borrowing a tensor's description through DLPack. This is most of a call's time in Python."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from ctypes import POINTER, PYFUNCTYPE, c_char_p, c_int, c_int32, c_uint32, c_void_p, py_object
from functools import cache
from typing import Any, Protocol

from ._errors import ArgumentError

_ROCM = 10
_VERSION = (1, 3)
# In a DLManagedTensorVersioned:
_FLAGS_OFFSET, _TENSOR_OFFSET = 24, 32
_READ_ONLY = 1

# Prototypes of our own, since other modules may set those of ctypes.pythonapi.
_pointer_in = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


class Tensor(Protocol):
    """An array of PyTorch, CuPy, JAX or any other library that speaks DLPack."""

    @property
    def __dlpack__(self) -> Callable[..., Any]: ...

    def __dlpack_device__(self) -> tuple[int, int]: ...


class _Description(ctypes.Structure):
    """A DLTensor."""

    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("rest", ctypes.c_uint64 * 4),
    )


class _Exchange(ctypes.Structure):
    """A DLPackExchangeAPI. A function that fails sets Python's exception, which ctypes raises."""

    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("unused", c_void_p * 4),
        ("describe", PYFUNCTYPE(c_int, py_object, c_void_p)),
        ("current_stream", PYFUNCTYPE(c_int, c_int32, c_int32, POINTER(c_void_p))),
    )


@cache
def _exchange_of(kind: type) -> tuple[Callable[..., int], Callable[..., int]] | None:
    """The two functions of the C interface that newer libraries offer beside `__dlpack__`."""
    try:
        capsule = kind.__dlpack_c_exchange_api__  # type: ignore[attr-defined]
        table = _Exchange.from_address(_pointer_in(capsule, b"dlpack_exchange_api"))
    except (AttributeError, ValueError):
        return None
    usable = table.major == _VERSION[0] and table.describe
    return (table.describe, table.current_stream) if usable else None


def borrow(
    tensors: Sequence[Tensor], written: int | None, stream: int | None
) -> tuple[list[int], list[object], int | None]:
    """The address of each tensor's DLTensor, what keeps those valid, and the stream to run on.

    With no `stream`, that is the current one of the first tensor's library, if it tells.
    """
    addresses = []
    owners: list[object] = []
    current = None
    for index, tensor in enumerate(tensors):
        exchange = _exchange_of(type(tensor))
        if exchange is not None:
            description = _Description()
            address = ctypes.addressof(description)
            exchange[0](tensor, address)
            if index == 0 and description.device_type == _ROCM:
                found = c_void_p()
                exchange[1](_ROCM, description.device_id, found)
                current = found.value or 0
                stream = current if stream is None else stream
            # This way makes no stream wait, so it serves only on the library's own.
            if stream == current or description.device_type != _ROCM:
                addresses.append(address)
                owners.append(description)
                continue
        address, capsule = _export(tensor, stream, is_written=index == written)
        addresses.append(address)
        owners.append(capsule)
    return addresses, owners, stream


def _export(tensor: Tensor, stream: int | None, *, is_written: bool) -> tuple[int, object]:
    """The capsule is not consumed, so it releases the tensor when it is dropped."""
    try:
        export = tensor.__dlpack__
    except AttributeError:
        kind = type(tensor).__name__
        raise TypeError(f"expected a tensor with __dlpack__, but got a {kind}.") from None
    if stream is not None and tensor.__dlpack_device__()[0] != _ROCM:
        stream = None
    try:
        capsule = export(stream=stream, max_version=_VERSION, copy=False)
    except TypeError:  # The library is older than DLPack 1.0.
        capsule = export(stream=stream)
    try:
        address = _pointer_in(capsule, b"dltensor_versioned")
    except ValueError:
        return _pointer_in(capsule, b"dltensor"), capsule
    if is_written and ctypes.c_uint64.from_address(address + _FLAGS_OFFSET).value & _READ_ONLY:
        raise ArgumentError("the tensor for the result is read-only.")
    return address + _TENSOR_OFFSET, capsule

"""A model of one layer, on the real MIOpen. With no GPU, the call is logged and then fails."""

from ctypes import CDLL, byref, c_float, c_int, c_size_t, c_void_p

HALF, CONVOLUTION, GEMM = 0, 0, 0
miopen = CDLL("libMIOpen.so.1")


def tensor(*lengths):
    descriptor = c_void_p()
    assert not miopen.miopenCreateTensorDescriptor(byref(descriptor))
    assert not miopen.miopenSet4dTensorDescriptor(descriptor, HALF, *lengths)
    return descriptor


layer = c_void_p()
pads = strides = dilations = (c_int * 2)(1, 1)
assert not miopen.miopenCreateConvolutionDescriptor(byref(layer))
assert not miopen.miopenInitConvolutionNdDescriptor(layer, 2, pads, strides, dilations, CONVOLUTION)
x, w, y = tensor(8, 64, 56, 56), tensor(64, 64, 3, 3), tensor(8, 64, 56, 56)
one, zero = byref(c_float(1)), byref(c_float(0))
miopen.miopenConvolutionForward(
    None, one, x, None, w, None, layer, GEMM, zero, y, None, None, c_size_t(0)
)

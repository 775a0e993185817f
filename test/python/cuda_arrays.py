"""A small library of arrays on an NVIDIA card, which speaks DLPack and does all its work on a stream of its own."""
import ctypes
import re
from ctypes import POINTER, byref, c_int, c_int64, c_size_t, c_uint8, c_uint16, c_uint64, c_void_p

import numpy as np

CUDA, TO_DEVICE, TO_HOST, NON_BLOCKING = 2, 1, 2, 1


class Tensor(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("device_type", c_int), ("device", c_int), ("ndim", c_int), ("code", c_uint8),
                ("bits", c_uint8), ("lanes", c_uint16), ("shape", POINTER(c_int64)), ("strides", POINTER(c_int64)),
                ("offset", c_uint64), ("context", c_void_p), ("deleter", ctypes.CFUNCTYPE(None, c_void_p))]


def python_function(name, result, *parameters):
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


new_capsule = python_function("PyCapsule_New", ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)
capsule_pointer = python_function("PyCapsule_GetPointer", POINTER(Tensor), ctypes.py_object, ctypes.c_char_p)
NAME = b"dltensor"
exports = {}  # the tensors that a consumer has not given back
give_back = ctypes.CFUNCTYPE(None, c_void_p)(exports.pop)


def cuda(function, *arguments):
    """Calls the CUDA runtime that FLAG has loaded."""
    with open("/proc/self/maps") as maps:
        runtime = ctypes.CDLL(re.search(r"/\S*libcudart\S*", maps.read())[0])
    assert getattr(runtime, function)(*arguments) == 0, function


class Array:
    """A matrix of doubles, stored by rows. Nothing waits but `get`."""

    def __init__(self, shape, pointer=None, stream=None, owner=None):
        self.shape, self.owner, self.asked = shape, owner, []
        self.bytes = c_size_t(8 * shape[0] * shape[1])
        self.pointer, self.stream = c_void_p(pointer), stream or new_stream()
        if pointer is None:
            cuda("cudaMalloc", byref(self.pointer), self.bytes)

    def staging(self):
        host = c_void_p()
        cuda("cudaMallocHost", byref(host), self.bytes)
        return np.ctypeslib.as_array(ctypes.cast(host, POINTER(ctypes.c_double)), self.shape)

    def set(self, values):
        host = self.staging()
        host[...] = values
        cuda("cudaMemcpyAsync", self.pointer, c_void_p(host.ctypes.data), self.bytes, TO_DEVICE, self.stream)
        return self

    def get(self):
        host = self.staging()
        cuda("cudaMemcpyAsync", c_void_p(host.ctypes.data), self.pointer, self.bytes, TO_HOST, self.stream)
        cuda("cudaStreamSynchronize", self.stream)
        return host

    def __dlpack_device__(self):
        return CUDA, 0

    def __dlpack__(self, *, stream=None):
        self.asked.append(stream)
        if stream != -1:
            event = c_void_p()
            cuda("cudaEventCreate", byref(event))
            cuda("cudaEventRecord", event, self.stream)
            cuda("cudaStreamWaitEvent", c_void_p(stream), event, 0)
        tensor = Tensor(self.pointer, CUDA, 0, 2, 2, 64, 1, (c_int64 * 2)(*self.shape), None, 0, None, give_back)
        exports[ctypes.addressof(tensor)] = tensor, self
        return new_capsule(ctypes.addressof(tensor), NAME, None)


def new_stream():
    stream = c_void_p()
    cuda("cudaStreamCreateWithFlags", byref(stream), NON_BLOCKING)
    return stream


def from_dlpack(producer):
    """The array over a producer's memory, which must be one row or column, or stored by rows with no gaps."""
    assert producer.__dlpack_device__() == (CUDA, 0)
    stream = new_stream()
    capsule = producer.__dlpack__(stream=stream.value)
    tensor = capsule_pointer(capsule, NAME).contents
    shape = tuple(tensor.shape[:2])
    assert (tensor.device_type, tensor.bits) == (CUDA, 64) and (1 in shape or tensor.strides[:2] == [shape[1], 1])
    return Array(shape, tensor.data + tensor.offset, stream, capsule)

#!/usr/bin/env python3
"""Usage: oracle.py LIBRARY. Holds FLAG's packed layout against ONNX Runtime's MatMulNBits, through the C API.

Both libraries multiply the same bytes: random ones, those that FLAG packs, and those that ONNX Runtime packs.
"""

import ctypes as c
import itertools
import os
import sys
from typing import Any

if "FLAG_ONNX_PEER" not in os.environ:
    print("[SKIP] the ONNX Runtime oracle: run it under scripts/with-onnxruntime")
    sys.exit(77)

import matmul_nbits  # noqa: E402
import numpy as np  # noqa: E402
from onnxruntime.capi import _pybind_state as onnx_kernels  # type: ignore[import-not-found]  # noqa: E402

flag = c.CDLL(sys.argv[1])
random = np.random.default_rng(7)
Dim = c.c_int64
Arrays = dict[str, Any]

DATATYPES = {"float32": 100, "float64": 101, "float16": 120}
ZERO_POINTS = {"none": 1000, "packed": 1001, "unpacked": 1002}
PARTS = ("codes", "scales", "zero_points")


class Obj(c.Structure):
    _fields_ = [("handle", c.c_uint32 * 4), ("rectangle", Dim * 4)]


class Quantization(c.Structure):
    _fields_ = [("bits", c.c_int), ("group_size", Dim), ("datatype", c.c_int), ("zero_points", c.c_int)]


class Packed(c.Structure):
    _fields_ = [("arrays", c.c_void_p * 3), ("sizes", c.c_size_t * 3)]


def packed(arrays: Arrays) -> Packed:
    parts = [arrays.get(name, np.empty(0)) for name in PARTS]
    return Packed(tuple(part.ctypes.data for part in parts), tuple(part.nbytes for part in parts))


def uploaded(array: Any) -> Obj:
    columns = np.asfortranarray(array.reshape(len(array), -1))
    a = Obj()
    flag.FLAG_Obj_create(DATATYPES[array.dtype.name], *map(Dim, columns.shape), c.byref(a))
    flag.FLAG_Obj_upload(c.c_void_p(columns.ctypes.data), Dim(len(array)), a)
    return a


def downloaded(a: Obj, shape: tuple[int, ...], element: str) -> Any:
    array = np.empty(shape, element, order="F")
    flag.FLAG_Obj_download(a, c.c_void_p(array.ctypes.data), Dim(shape[0]))
    flag.FLAG_Obj_free(c.byref(a))
    return array


class Case:
    def __init__(self, m: int, k: int, bits: int, group: int, element: str, zeros: str) -> None:
        self.m, self.k, self.bits, self.group, self.element, self.zeros = m, k, bits, group, element, zeros
        self.format = Quantization(bits, group, DATATYPES[element], ZERO_POINTS[zeros])
        self.original = random.uniform(-1, 1, (m, k)).astype(element)

    def random_arrays(self) -> Arrays:
        groups = -(-self.k // self.group)
        arrays = {
            "codes": random.integers(0, 256, (self.m, groups, self.group * self.bits // 8), "uint8"),
            "scales": random.uniform(-0.02, 0.02, (self.m, groups)).astype(self.element),
        }
        if self.zeros == "packed":
            arrays["zero_points"] = random.integers(0, 256, (self.m, (groups * self.bits + 7) // 8), "uint8")
        if self.zeros == "unpacked":
            arrays["zero_points"] = random.uniform(0, 2**self.bits, (self.m, groups)).astype(self.element)
        return arrays

    def packed_by_flag(self) -> Arrays:
        arrays, a, w = self.random_arrays(), uploaded(self.original), Obj()
        flag.FLAG_Quantize(a, self.format, c.byref(w))
        flag.FLAG_Obj_download_quantized(w, packed(arrays))
        for each in (a, w):
            flag.FLAG_Obj_free(c.byref(each))
        return arrays

    def packed_by_onnx(self) -> Arrays:
        arrays = {name: np.zeros_like(array) for name, array in self.random_arrays().items()}
        quantize = getattr(onnx_kernels, f"quantize_matmul_{self.bits}bits")
        zero_points = arrays.get("zero_points", np.zeros(arrays["scales"].shape, "uint8"))
        by_inputs = np.ascontiguousarray(self.original.T)
        symmetric = self.zeros == "none"
        quantize(arrays["codes"], by_inputs, arrays["scales"], zero_points, self.group, self.m, self.k, symmetric)
        return arrays

    def errors(self, arrays: Arrays, near_original: bool) -> dict[str, float]:
        """Each passes under 1."""
        x, bias = (random.uniform(-1, 1, n).astype(self.element) for n in (self.k, self.m))
        session = matmul_nbits.session(self.m, self.k, self.bits, self.group, {**arrays, "bias": bias})
        theirs = session.run(None, {"x": x.reshape(1, -1)})[0].ravel().astype("float64")

        w, dense = Obj(), uploaded(np.zeros((self.m, self.k)))
        vectors = [uploaded(each) for each in (x, bias, np.zeros_like(bias))]
        flag.FLAG_Obj_upload_quantized(Dim(self.m), Dim(self.k), self.format, packed(arrays), c.byref(w))
        flag.FLAG_Qgemv_with_bias(w, *vectors)
        flag.FLAG_Dequantize(w, dense)
        ours = downloaded(vectors.pop(), (self.m,), self.element)
        weights = downloaded(dense, (self.m, self.k), "float64")
        for each in (w, *vectors):
            flag.FLAG_Obj_free(c.byref(each))

        exact = weights @ x + bias
        sizes = abs(weights) @ abs(x) + abs(bias)
        allowed = 2 * float(np.finfo(self.element).eps) * abs(exact).max() + 8 * 2.0**-24 * sizes.max()
        errors = {"qgemv": abs(ours - theirs).max() / allowed, "dequantize": abs(exact - theirs).max() / allowed}
        if near_original:
            errors["quantize"] = abs(weights - self.original).max() / (1.2 * 2.0 ** (1 - self.bits))
        return errors


def main() -> int:
    flag.FLAG_Init()
    cases = failures = 0
    for (m, k), bits, group, element, zeros in itertools.product(
        [(1, 16), (13, 333), (8, 768)], [4, 8], [16, 32, 128, 256], ["float32", "float16"], ZERO_POINTS
    ):
        # ONNX Runtime has no kernel for these.
        if bits == 8 and zeros == "unpacked":
            continue
        case = Case(m, k, bits, group, element, zeros)
        sources = [case.random_arrays, case.packed_by_flag] + ([] if zeros == "unpacked" else [case.packed_by_onnx])
        for source in sources:
            errors = case.errors(source(), source != case.random_arrays)
            cases += 1
            if not all(error < 1 for error in errors.values()):
                failures += 1
                label = f"{m} x {k}, {bits} bits, groups of {group}, {element}, {zeros}, {source.__name__}"
                print(f"FAILED: {label}:", errors)
    flag.FLAG_Finalize()
    print(f"ONNX Runtime {matmul_nbits.VERSION} agrees on {cases - failures} of {cases} products")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())

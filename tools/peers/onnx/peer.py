#!/usr/bin/env python3
"""ONNX Runtime as a peer of `flag compare qgemv`, which starts this and talks to it through its standard streams.

It first writes a line with its version. Then it answers these lines:

  load M K BITS GROUP TYPE ZEROS THREADS BYTES...   reads codes, scales, zero points and x, of that many bytes each
  run                                               computes y, and writes a line with the seconds that this took,
                                                    followed by the bytes of y
"""

import sys
import time
from typing import Any

import matmul_nbits
import numpy as np


def load(words: list[str]) -> tuple[Any, Any]:
    m, k, bits, group = map(int, words[:4])
    element = {"float": "float32", "half": "float16"}[words[4]]
    zeros, threads = words[5], int(words[6])
    zero_kind = "uint8" if zeros == "packed" else element
    kinds = {"codes": "uint8", "scales": element, "zero_points": zero_kind, "x": element}
    arrays = {
        name: np.frombuffer(sys.stdin.buffer.read(int(size)), kind)
        for (name, kind), size in zip(kinds.items(), words[7:])
        if int(size) > 0
    }
    x = arrays.pop("x").reshape(1, k)
    return matmul_nbits.session(m, k, bits, group, arrays, threads), x


def main() -> None:
    print(matmul_nbits.VERSION, flush=True)
    for line in sys.stdin.buffer:
        command, *words = line.decode().split()
        if command == "load":
            session, x = load(words)
        else:
            start = time.perf_counter()
            (y,) = session.run(None, {"x": x})
            print(time.perf_counter() - start, flush=True)
            sys.stdout.buffer.write(y.tobytes())
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()

"""ONNX Runtime's MatMulNBits on one vector, with sums in float."""

from typing import Any

import onnxruntime  # type: ignore[import-not-found]
from onnx import helper, numpy_helper  # type: ignore[import-not-found]

VERSION: str = onnxruntime.__version__


def session(m: int, k: int, bits: int, group: int, arrays: dict[str, Any], threads: int = 1) -> Any:
    """Maps the input `x`, 1 x k, to `y`. The arrays are codes, scales, and maybe zero_points and bias."""
    shapes = {"codes": (m, -1, group * bits // 8), "scales": (m, -1), "zero_points": (m, -1), "bias": (m,)}
    inputs = [name if name in arrays else "" for name in ("codes", "scales", "zero_points", "g_idx", "bias")]
    # At accuracy level 4 it would round x to 8-bit integers.
    node = helper.make_node(
        "MatMulNBits", ["x", *inputs], ["y"], domain="com.microsoft",
        N=m, K=k, bits=bits, block_size=group, accuracy_level=1,
    )
    element = helper.np_dtype_to_tensor_dtype(arrays["scales"].dtype)
    graph = helper.make_graph(
        [node],
        "qgemv",
        [helper.make_tensor_value_info("x", element, [1, k])],
        [helper.make_tensor_value_info("y", element, [1, m])],
        [numpy_helper.from_array(array.reshape(shapes[name]), name) for name, array in arrays.items()],
    )
    operators = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=operators, ir_version=10)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Otherwise its threads would spin on into the next candidate's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])

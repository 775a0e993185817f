"""A new operation in Python: the triangular Sylvester equation A X + X B = C, where X overwrites C.

It has no loop. They all come from its PME:
    flag derive examples/sylvester.py --emit loops
    flag compare examples/sylvester.py --n 200
"""
import flamegpu as fg


def pme(A: fg.Quadrants, B: fg.Quadrants, C: fg.Quadrants) -> None:
    sylvester(A.BR, B.TL, C.BL)
    fg.gemm(-1, A.TR, C.BL, 1, C.TL)
    sylvester(A.TL, B.TL, C.TL)
    fg.gemm(-1, C.BL, B.TR, 1, C.BR)
    sylvester(A.BR, B.BR, C.BR)
    fg.gemm(-1, A.TR, C.BR, 1, C.TR)
    fg.gemm(-1, C.TL, B.TR, 1, C.TR)
    sylvester(A.TL, B.BR, C.TR)


def leaf(call: fg.Call) -> bool:
    """Small problems go column by column: (A + b_jj I) x_j = c_j − X_0:j B_0:j,j."""
    A, B, C = call.operands
    if max(C.shape) > 32:
        return False
    for j in range(C.width):
        fg.gemm(-1, C[:, :j], B[:j, j], 1, C[:, j])
        shifted = fg.copy_of(A)
        fg.shift_diagonal(fg.general(B).block(j, j, 1, 1), shifted)
        fg.trsm(fg.left, 1, fg.upper(shifted), C[:, j])
    return True


def check(call: fg.Call) -> None:
    if any(each.is_lower or each.is_unit for each in call.operands[:2]) or call.side == fg.right:
        raise ValueError("A and B must be upper triangles with stored diagonals")


def flops(call: fg.Call) -> float:
    m, n = call.operands[2].shape
    return fg.multiply_adds(call, m * n * (m + n) / 2)


def residual(before: fg.Call, after: fg.Call) -> float:
    """‖A X + X B − C‖ / ((‖A‖ + ‖B‖) ‖X‖ ε). This is what defines the operation."""
    A, B, C = before.operands
    X = after.operands[2]
    AX, XB = fg.copy_of(X), fg.copy_of(X)
    fg.trmm(fg.left, 1, A, AX)
    fg.trmm(fg.right, 1, B, XB)
    fg.axpy(1, XB, AX)
    fg.axpy(-1, C, AX)
    return fg.scaled_norm(AX, (fg.norm1(A) + fg.norm1(B)) * fg.norm1(X))


def by_lapack(call: fg.Call, lapack: fg.Lapack) -> int:
    # LAPACK also reads below the diagonal, where a copy has zeros.
    A, B, C = fg.copy_of(call.operands[0]), fg.copy_of(call.operands[1]), call.operands[2]
    scale = fg.Matrix(fg.real_type(C.type), 1, 1, C.device)
    return lapack("trsyl", "N", "N", 1, C.length, C.width, A, lapack.ld(A), B, lapack.ld(B), C, lapack.ld(C), scale,
                  lapack.info)


sylvester = fg.register_operation(
    "sylvester",
    [fg.upper_triangular("A", "m"), fg.upper_triangular("B", "n"), fg.Parameter("C", fg.Access.update, "m", "n")],
    summary="triangular Sylvester equation, A X + X B = C",
    check=check, leaf=leaf, pmes=[fg.Pme("mn", pme)], flops=flops, residual=residual, result="X",
    peer=fg.Peer("trsyl", lapack=by_lapack))

"""FLAME/C's partitioning calls. Each takes the inputs of its C function, in their order, and returns the outputs."""
from ._core import View, Where, _argument_error, _Both, _ByColumns, _ByRows

__all__ = ["part_2x2", "part_2x1", "part_1x2", "merge_2x2", "merge_2x1", "merge_1x2",
           "repart_2x2_to_3x3", "repart_2x1_to_3x1", "repart_1x2_to_1x3", "repart_2x2_to_4x4", "repart_2x2_to_5x5",
           "cont_with_3x3_to_2x2", "cont_with_3x1_to_2x1", "cont_with_1x3_to_1x2", "cont_with_4x4_to_2x2",
           "cont_with_5x5_to_2x2"]

_Views = tuple[View, ...]


def part_2x2(A: View, mb: int, nb: int, quadrant: Where) -> _Views:
    """ATL, ATR, ABL, ABR, where the named quadrant is mb x nb, or as large as A allows."""
    return _Both.part("part_2x2", A, mb, nb, quadrant)


def part_2x1(A: View, mb: int, side: Where) -> _Views:
    """AT, AB, where the TOP or the BOTTOM has mb rows, or as many as A has."""
    return _ByRows.part("part_2x1", A, mb, 0, side)


def part_1x2(A: View, nb: int, side: Where) -> _Views:
    """AL, AR, where the LEFT or the RIGHT has nb columns, or as many as A has."""
    return _ByColumns.part("part_1x2", A, 0, nb, side)


def repart_2x2_to_3x3(ATL: View, ATR: View, ABL: View, ABR: View, mb: int, nb: int, quadrant: Where) -> _Views:
    """A00, A01, A02, A10 ... A22, where the mb x nb block A11 comes out of the named quadrant."""
    return _Both.repart("repart_2x2_to_3x3", (ATL, ATR, ABL, ABR), [mb], [nb], 1, quadrant)


def repart_2x1_to_3x1(AT: View, AB: View, mb: int, side: Where) -> _Views:
    """A0, A1, A2, where the mb rows A1 come out of the TOP or the BOTTOM."""
    return _ByRows.repart("repart_2x1_to_3x1", (AT, AB), [mb], [0], 1, side)


def repart_1x2_to_1x3(AL: View, AR: View, nb: int, side: Where) -> _Views:
    """A0, A1, A2, where the nb columns A1 come out of the LEFT or the RIGHT."""
    return _ByColumns.repart("repart_1x2_to_1x3", (AL, AR), [0], [nb], 1, side)


def repart_2x2_to_4x4(ATL: View, ATR: View, ABL: View, ABR: View, b1: int, b2: int, passed: int,
                      quadrant: Where) -> _Views:
    """A00 ... A33, with two diagonal blocks from the named quadrant. cont_with moves past the first `passed`."""
    return _Both.repart("repart_2x2_to_4x4", (ATL, ATR, ABL, ABR), [b1, b2], [b1, b2], passed, quadrant)


def repart_2x2_to_5x5(ATL: View, ATR: View, ABL: View, ABR: View, b1: int, b2: int, b3: int, passed: int,
                      quadrant: Where) -> _Views:
    """A00 ... A44, with three diagonal blocks from the named quadrant. cont_with moves past the first `passed`."""
    return _Both.repart("repart_2x2_to_5x5", (ATL, ATR, ABL, ABR), [b1, b2, b3], [b1, b2, b3], passed, quadrant)


def cont_with_3x3_to_2x2(A00: View, A01: View, A02: View, A10: View, A11: View, A12: View, A20: View, A21: View,
                         A22: View, quadrant: Where) -> _Views:
    """ATL, ATR, ABL, ABR, where A11 joins the named quadrant."""
    return _Both.cont_with("cont_with_3x3_to_2x2", (A00, A01, A02, A10, A11, A12, A20, A21, A22), quadrant)


def cont_with_3x1_to_2x1(A0: View, A1: View, A2: View, side: Where) -> _Views:
    """AT, AB, where A1 joins the TOP or the BOTTOM."""
    return _ByRows.cont_with("cont_with_3x1_to_2x1", (A0, A1, A2), side)


def cont_with_1x3_to_1x2(A0: View, A1: View, A2: View, side: Where) -> _Views:
    """AL, AR, where A1 joins the LEFT or the RIGHT."""
    return _ByColumns.cont_with("cont_with_1x3_to_1x2", (A0, A1, A2), side)


def _cont_with(routine: str, count: int, arguments: tuple[View | Where, ...]) -> _Views:
    blocks = [each for each in arguments if isinstance(each, View)]
    if len(arguments) != count + 1 or len(blocks) != count or not isinstance(arguments[-1], Where):
        raise _argument_error(f"{routine} takes {count} blocks, and then a quadrant")
    return _Both.cont_with(routine, blocks, arguments[-1])


def cont_with_4x4_to_2x2(*blocks_and_quadrant: View | Where) -> _Views:
    """ATL, ATR, ABL, ABR from A00 ... A33, where the blocks that are passed join the named quadrant."""
    return _cont_with("cont_with_4x4_to_2x2", 16, blocks_and_quadrant)


def cont_with_5x5_to_2x2(*blocks_and_quadrant: View | Where) -> _Views:
    """ATL, ATR, ABL, ABR from A00 ... A44, where the blocks that are passed join the named quadrant."""
    return _cont_with("cont_with_5x5_to_2x2", 25, blocks_and_quadrant)


def merge_2x2(ATL: View, ATR: View, ABL: View, ABR: View) -> View:
    """One view of four neighbours."""
    return _Both.merge("merge_2x2", (ATL, ATR, ABL, ABR))


def merge_2x1(AT: View, AB: View) -> View:
    """One view of a view and the one below it."""
    return _ByRows.merge("merge_2x1", (AT, AB))


def merge_1x2(AL: View, AR: View) -> View:
    """One view of a view and the one to its right."""
    return _ByColumns.merge("merge_1x2", (AL, AR))

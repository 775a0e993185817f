"""How the extension's objects print."""
from __future__ import annotations

from ._core import Error, View


def of_fields(self: object) -> str:
    names = [name for name in dir(self) if not name.startswith("_")]
    return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"


def of_view(A: View) -> str:
    import numpy
    most_elements = 1_000_000
    heading = f"<{type(A).__name__} {A.length} x {A.width}"
    try:
        device = A.device
    except Error:
        return heading + ", freed>"
    marks = {"unit": A.is_unit, "lower": A.is_lower, "upper": A.is_upper, "read-only": A.is_read_only}
    place = device.backend_name + (f":{device.index}" if device.index else "")
    heading = ", ".join([f"{heading} {A.type.name} on {place}", *(mark for mark in marks if marks[mark])]) + ">"
    if A.empty or A.length * A.width > most_elements:
        return heading
    try:
        return f"{heading}\n{numpy.array2string(numpy.asarray(A))}"
    except Error:  # the elements cannot be read here, as in a batch's loop
        return heading

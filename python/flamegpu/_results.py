"""What the tools return: data that prints as text, and shows itself in a notebook."""
from __future__ import annotations

import html
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

# The frame keeps a page's scripts and styles apart from the notebook's. Where the notebook runs this script, each frame
# follows the height that its page reports. A notebook that is not trusted removes the frame, which uncovers the text.
_FRAME = """<script>
window.flagResizes ||= !addEventListener("message", ({{source, data}}) => {{
  for (const frame of document.querySelectorAll("iframe.flamegpu"))
    if (frame.contentWindow === source && data.flagHeight) frame.style.height = data.flagHeight + "px";
}});
</script>
<style>iframe.flamegpu + div {{ display: none }}</style>
<iframe class="flamegpu" title="{title}" sandbox="allow-scripts" style="width: 100%; height: {height}px; border: 0"
 srcdoc="{page}"></iframe>
<div><p>To see the pictures, run this cell again or trust the notebook.</p><pre>{text}</pre></div>"""


class Result(Mapping[str, Any]):
    """The keys of the command's --json, which are also attributes."""

    def __init__(self, forms: dict[str, str]) -> None:
        self._forms = forms
        self._data: dict[str, Any] = json.loads(forms["json"])

    def __getitem__(self, key: str) -> Any:
        return self._data[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __len__(self) -> int:
        return len(self._data)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._data:
            raise AttributeError(f"a {type(self).__name__} has no {name}", name=name, obj=self)
        return self._data[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._data]

    def __repr__(self) -> str:
        return self._forms["text"].rstrip("\n")


class _Typeset(Result):
    def _repr_markdown_(self) -> str:
        return self._forms["markdown"]


class _Page(Result):
    _height: int

    @property
    def html(self) -> str:
        """The page, which needs no other file."""
        return self._forms["html"]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page to a file."""
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        return _FRAME.format(title=type(self).__name__, height=self._height, page=html.escape(self.html),
                             text=html.escape(repr(self)))


class Report(_Typeset):
    """The verdict on the first loop that fails, or else on the first. It is true if all pass.

    `variants` has the verdict on each. `kind`, `iteration`, `block`, `source` and `mend` are None unless one fails.
    """
    ok: bool
    name: str
    invariant: str | None
    invariant_name: str | None
    message: str
    kind: str | None
    iteration: int | None
    block: str | None
    source: str | None
    mend: str | None
    variants: list[dict[str, Any]]

    def __init__(self, forms: dict[str, str]) -> None:
        super().__init__(forms)
        for verdict in (self._data, *self.variants):
            for key in ("kind", "iteration", "block", "source", "mend"):
                verdict.setdefault(key, None)

    def __bool__(self) -> bool:
        return self.ok


class Derivation(_Typeset):
    """An operation's invariants. Each of `variants` has a name, a sweep, an invariant and its updates."""
    variants: list[dict[str, Any]]


class Listing(_Typeset):
    """Loops in FLAME notation. `latex` is a whole document with their worksheets."""
    algorithms: list[dict[str, Any]]
    latex: str


class Trace(_Page):
    """Recorded runs, with the page that steps through them. `plans` has the figures of each."""
    plans: list[dict[str, Any]]
    _height = 1050

    def __repr__(self) -> str:
        lines = []
        for run in self.plans:
            verdict = "FAILS its check" if run["failure"] else run["invariant"] or "no known invariant"
            lines.append(f"{run['plan']}: {verdict}")
            lines += (f"  {kind['name']:<16}{kind['calls']:>6} calls{kind['flops']:>11.3g} flops"
                      f"{1e3 * kind['seconds']:>10.3g} ms" for kind in run["kinds"])
        lines += [super().__repr__(), 'save("trace.html") writes the page that steps through it.']
        return "\n".join(filter(None, lines))


class Comparison(_Page):
    """Timings, with the page that plots them. `rows` has one for each size, variant and block size."""
    rows: list[dict[str, Any]]
    _height = 1200

    @property
    def csv(self) -> str:
        """The rows as CSV."""
        return self._forms["csv"]

"""HTML and XML in which text stays text."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from html import escape

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: white;
       max-width: 1040px; margin: 2em auto; padding: 0 1em }
h2 { margin-top: 1.8em; font-size: 1.2em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 0.6em 0 }
th, td { padding: 0.25em 0.7em; text-align: right; border-bottom: 1px solid #dde1e7 }
th { vertical-align: bottom }
td { white-space: nowrap }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
svg { max-width: 100%; height: auto }
figure { display: inline-block; margin: 0 1em 1em 0 }
summary { cursor: pointer }
"""


NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Markup(str):
    """Text that is already escaped."""


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """An element. An underscore in an attribute's name stands for a hyphen.

    >>> print(tag("p", "a < b", tag("b", "!"), data_note='"'))
    <p data-note="&quot;">a &lt; b<b>!</b></p>
    """
    pairs = "".join(f' {k.replace("_", "-")}="{escape(str(v))}"' for k, v in attributes.items())
    inner = "".join(c if isinstance(c, Markup) else escape(str(c)) for c in children)
    return Markup(NOT_IN_XML.sub("", f"<{name}{pairs}>{inner}</{name}>"))


def figure_or_dash(value: float, pattern: str = ".1f") -> str:
    return format(value, pattern) if math.isfinite(value) else "\N{EN DASH}"


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    head = tag("tr", *(tag("th", heading) for heading in headings))
    return tag("table", head, *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))


def page(title: str, *body: Markup) -> str:
    """A whole document that needs no other file."""
    meta = Markup('<meta charset="utf-8"><meta name="viewport" content="width=device-width">')
    head = tag("head", meta, tag("title", title), tag("style", Markup(STYLE)))
    return "<!doctype html>\n" + tag("html", head, tag("body", tag("h1", title), *body), lang="en")

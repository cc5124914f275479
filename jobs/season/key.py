"""One list of classes for a map and for the labels that it is held against."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...core.errors import listed
from ...geodata.campaign.classes import Category, Classes
from ...geodata.legend import identity_of

NOT_MAPPED = "(not mapped)"


class Key:
    """The classes that the map shows come first. Others are added as they are asked for."""

    def __init__(self, codes: Sequence[int], legend: Mapping[int, str], classes: Classes) -> None:
        """From the map's `codes`, its own `legend` if it has one, and the campaign's classes."""
        ours = {each.code: each.name for each in classes.categories}
        is_named = any(name != str(code) for code, name in legend.items())
        legend = legend if is_named else {**legend, **ours}
        self._classes, self._strangers = classes, [c for c in codes if legend and c not in legend]
        self._map = Classes(Category(c, legend.get(c, str(c))) for c in {*codes, *legend})
        self.names: list[str] = []
        self._indices: dict[int | str, int] = {}
        self._of_code = {code: self._index(legend.get(code, str(code))) for code in codes}
        self.shown = len(self.names)

    def of_code(self, code: float) -> int:
        return self._of_code[int(code)] if code == code else self._index(NOT_MAPPED)

    def of_answer(self, answer: str) -> int:
        """By its name or its code; or by its group, in a map of groups."""
        category = self._classes.find(answer)
        texts = answer, category.group if category else ""
        found = next(filter(None, map(self._map.find, texts)), None)
        return self._index(found.name if found else answer)

    def notes(self) -> list[str]:
        never = [name for name in self.names[self.shown :] if name != NOT_MAPPED]
        notes = {
            f"The map has values outside its legend: {listed(self._strangers)}.": self._strangers,
            f"The map never shows {listed(never)}.": never,
        }
        return [note for note, cases in notes.items() if cases]

    def _index(self, name: str) -> int:
        if identity_of(name) not in self._indices:
            self._indices[identity_of(name)] = len(self.names)
            self.names.append(name)
        return self._indices[identity_of(name)]

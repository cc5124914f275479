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
        """From the map's `codes` and their names, and the campaign's classes."""
        self._classes, self._strangers = classes, [c for c in codes if legend and c not in legend]
        self._map = Classes(Category(c, legend.get(c, str(c))) for c in {*codes, *legend})
        self._is_by_group = _is_by_group(legend, classes)
        self.names: list[str] = []
        self._indices: dict[int | str, int] = {}
        self._of_code = {code: self._index(legend.get(code, str(code))) for code in codes}
        self.shown = len(self.names)

    def of_code(self, code: float) -> int:
        return self._of_code[int(code)] if code == code else self._index(NOT_MAPPED)

    def of_answer(self, answer: str) -> int:
        """By its name or its code; or by its group, in a map of groups."""
        category = self._classes.find(answer)
        if category and self._is_by_group:
            return self._index(category.group or category.name)
        return self._index(found.name if (found := self._map.find(answer)) else answer)

    def find(self, name: str) -> int | None:
        return self._indices.get(identity_of(self._map.spelling(name)))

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


def borrowed_legend(
    codes: Sequence[int], sampled: Mapping[int, str], classes: Classes
) -> dict[int, str]:
    """For a map without names: those of the one that was sampled, or else the campaign's."""
    named = dict(sampled) if has_names(sampled) else {}
    if named and named.keys() >= set(codes):
        return named
    return named | {each.code: each.name for each in classes.categories}


def has_names(legend: Mapping[int, str]) -> bool:
    return any(name != str(code) for code, name in legend.items())


def _is_by_group(legend: Mapping[int, str], classes: Classes) -> bool:
    """Whether the legend fits the groups better than the classes: by name, then by code too."""

    def fit(by_group: bool) -> tuple[int, int]:
        ours = {identity_of(e.name): e.code for e in classes.legend([], by_group)[0].classes}
        codes = [(ours.get(identity_of(name)), code) for code, name in legend.items()]
        return sum(our is not None for our, _ in codes), sum(our == code for our, code in codes)

    return fit(True) > fit(False)

"""A campaign's legend: the classes that crews choose from, and the groups that they belong to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ..legend import Legend, MapClass, colour_of, colours_for, identity_of, require_few_classes
from .file import Campaign, Change, new_key
from .rounds import History
from .rows import Record

if TYPE_CHECKING:
    from .reports import Report

MIXED, UNSURE, UNREACHABLE, SKIPPED = "mixed", "unsure", "unreachable", "skipped"
REJECTED = "rejected"  # at the desk, before anyone set out
# What crews write in place of a class.
NO_CLASS = {
    word: meaning
    for meaning, words in {
        MIXED: "mixed, mix, mixed pixel",
        UNSURE: "unsure, not sure, uncertain, unclear, unknown, no data, nodata",
        UNREACHABLE: "unreachable, could not reach, couldn't reach, can't reach, cannot reach, "
        "not reached, no access, inaccessible",
        SKIPPED: "skipped, skip, not visited",
        REJECTED: "rejected",
    }.items()
    for word in words.split(", ")
}

_identity = lru_cache(4096)(identity_of)


class Category(NamedTuple):
    code: int
    name: str
    colour: str = ""
    group: str = ""


class Classes:
    """A class is known by its name in any spelling, or by its code."""

    def __init__(self, categories: Iterable[Category] = ()) -> None:
        self.categories = sorted(categories)
        self._known: dict[int | str, Category] = {each.code: each for each in self.categories}
        self._known |= {_identity(each.name): each for each in self.categories}

    @classmethod
    def of(cls, campaign: Campaign, answers: Iterable[str] = ()) -> Classes:
        """The stored legend, with any class that was typed into the campaign in QGIS."""
        rows = [row for row in campaign.rows("classes") if row["name"]]
        stored = cls(
            Category(row["code"], row["name"], colour_of(row["colour"] or ""), row["group"] or "")
            for row in rows
            if row["code"] is not None
        )
        uncoded = [row["name"] for row in rows if row["code"] is None]
        return stored.extended([*uncoded, *answers], campaign.title)

    def find(self, text: str) -> Category | None:
        return self._known.get(_identity(text)) or self._known.get(_identity(text.rstrip(".")))

    def meaning(self, text: str) -> str | None:
        """Which of the answers that are no class this is. The legend's own names come first."""
        word = UNSURE if text.strip().endswith("?") else NO_CLASS.get(str(_identity(text)))
        return None if self.find(text) else word

    def spelling(self, text: str) -> str:
        """An answer as it is stored."""
        return found.name if (found := self.find(text)) else self.meaning(text) or text

    def extended(self, answers: Iterable[str], title: str) -> Classes:
        """With a code and a colour for each new class. A whole number is its own code."""
        spellings: dict[int | str, str] = {}
        for text, _ in sorted(Counter(answers).items(), key=lambda item: (-item[1], item[0])):
            if _identity(text) != "" and not (self.find(text) or self.meaning(text)):
                spellings.setdefault(_identity(text), " ".join(text.split()))
        require_few_classes(len(self.categories) + len(spellings), title)
        every = [*self.categories, *(Category(i, str(i)) for i in spellings if isinstance(i, int))]
        names = [spellings[i] for i in sorted(i for i in spellings if isinstance(i, str))]
        first = max([0, *(each.code for each in every)]) + 1
        every = sorted([*every, *(Category(code, name) for code, name in enumerate(names, first))])
        plain = [each.name for each in every if not each.colour]
        colours = iter(colours_for(plain, [each.colour for each in every if each.colour]))
        return Classes(each._replace(colour=each.colour or next(colours)) for each in every)

    def records(self, besides: Classes, step: int) -> list[Record]:
        """The rows of the classes that are new."""
        old = {_identity(each.name) for each in besides.categories}
        new = [each for each in self.categories if _identity(each.name) not in old]
        return [{"uuid": new_key(), **each._asdict(), "step": step} for each in new]

    def update(
        self, campaign: Campaign, history: History, standing: Iterable[Report], change: Change
    ) -> None:
        """Store the new classes. One that a recording brought, such as a typo, goes with its
        last label."""
        used = {self.find(report.answer) for report in standing if report.is_label}
        rows = [row for row in campaign.rows("classes") if row["name"]]
        stored = Classes(Category(row["code"] or 0, row["name"]) for row in rows)
        new = Classes(each for each in self.categories if each in used)
        change.added["classes"] += new.records(stored, history.next_step)
        change.removed["classes"] += [
            r for r in rows if r["step"] and self.find(r["name"]) not in used
        ]

    def legend(self, answers: Sequence[str], by_group: bool = False) -> tuple[Legend, list[int]]:
        """The legend of a map, and each answer's index in it, or -1.

        A group has the code and colour of its first class. A class with no group is its own.
        """
        shown: dict[int | str, MapClass] = {}
        index_of: dict[Category | None, int] = {None: -1}
        for each in self.categories:
            name = (by_group and each.group) or each.name
            shown.setdefault(_identity(name), MapClass(each.code, name, each.colour))
            index_of[each] = list(shown).index(_identity(name))
        is_numeric = all(entry.name == str(entry.code) for entry in shown.values())
        indices = [index_of[self.find(answer)] for answer in answers]
        return Legend(list(shown.values()), is_numeric), indices

"""Classes: from values as people type them to codes, names and colours."""

from __future__ import annotations

import colorsys
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..core.errors import TruthTrailError, listed
from ..core.progress import Monitor

MOST_CLASSES = 250
WHOLE_NUMBER = re.compile(r"([+-]?\d{1,15})(\.0*|,0)?")
# The colours that a map reader expects, by a word that begins so.
CUSTOMARY_COLOURS = {
    "water|lake|river|sea$|ocean": "#2b7bd0",
    "forest|wood|tree": "#1b7837",
    "urban|developed|built|building|settlement|artificial": "#d6404e",
    "crop|agri|arable|farm": "#f2c744",
    "grass|herb|pasture|meadow": "#b5dd7e",
    "shrub|scrub|heath": "#a9803f",
    "wetland|marsh|swamp|bog": "#5fc4c0",
    "bare|barren|sand|sediment|rock|soil": "#d9cdbf",
    "snow|ice$|glacier": "#eef4fb",
    "road|street|paved": "#5b5b66",
}
OTHER_COLOURS = ("#8a4fbf", "#f28522", "#f59fc8", "#16347a", "#8fd0ff", "#7d1d3f", "#00b386")


class MapClass(NamedTuple):
    code: int
    name: str
    colour: str  # as #rrggbb


class Legend(NamedTuple):
    classes: list[MapClass]
    is_numeric: bool  # whether the codes are the labels' own values

    def value(self, index: int) -> int | str:
        """A class as the labels give it."""
        return self.classes[index].code if self.is_numeric else self.classes[index].name

    def as_json(self, shares: np.ndarray) -> str:
        """A place's probabilities by the names of their classes."""
        names = (entry.name for entry in self.classes)
        return json.dumps({name: round(float(share), 3) for name, share in zip(names, shares)})


def read_classes(
    values: Sequence[object], title: str, monitor: Monitor
) -> tuple[Legend, np.ndarray]:
    """The legend, and each value's index in it, or -1 for a blank.

    Values that differ only in case, spacing or the way a whole number is written are one class.
    """
    typed = ["" if value is None or value != value else str(value) for value in values]
    spellings: dict[int | str, list[str]] = {}
    for text, _ in sorted(Counter(typed).items(), key=lambda item: (-item[1], item[0])):
        spellings.setdefault(identity_of(text), []).append(text)
    spellings.pop("", None)
    require_few_classes(len(spellings), title)
    for texts in spellings.values():
        if len(texts) > 1:
            monitor.info(f"{title}: {listed(texts)} are taken as one class.")

    identities = sorted(spellings, key=lambda identity: (isinstance(identity, str), identity))
    is_numeric = all(isinstance(identity, int) for identity in identities)
    codes = [int(identity) if is_numeric else i for i, identity in enumerate(identities, 1)]
    names = [
        str(i) if isinstance(i, int) else " ".join(spellings[i][0].split()) for i in identities
    ]
    index_of = {text: i for i, identity in enumerate(identities) for text in spellings[identity]}
    legend = Legend(list(map(MapClass, codes, names, colours_for(names))), is_numeric)
    return legend, np.array([index_of.get(text, -1) for text in typed], int)


def require_few_classes(count: int, title: str) -> None:
    if count > MOST_CLASSES:
        raise TruthTrailError(
            f"{title} has {count:,} different classes, and the limit is {MOST_CLASSES}. "
            "Check that it holds classes, and not an ID or a measurement."
        )


def named(legend: Legend, names: Mapping[int, str]) -> Legend:
    """The legend with names, and their customary colours, for the codes that have one."""
    codes = [entry.code for entry in legend.classes]
    given = [names.get(entry.code, entry.name) for entry in legend.classes]
    return legend._replace(classes=list(map(MapClass, codes, given, colours_for(given))))


def identity_of(text: str) -> int | str:
    """What the spellings of one class have in common.

    >>> identity_of(" Mixed  FOREST"), identity_of("3.0"), identity_of("1.10")
    ('mixed forest', 3, '1.10')
    """
    text = re.sub("[\u200b\ufeff]", "", unicodedata.normalize("NFKC", text))
    text = " ".join(text.casefold().split())
    number = WHOLE_NUMBER.fullmatch(text)
    return int(number[1]) if number else text


def colour_of(text: str) -> str:
    """As #rrggbb, or "" if the text is no colour.

    >>> colour_of("1B7837"), colour_of("#0f0"), colour_of("27, 120, 55"), colour_of("red")
    ('#1b7837', '#00ff00', '#1b7837', '')
    """
    if found := re.fullmatch(r"#?([0-9a-f]{6})|#([0-9a-f]{3})", text.strip().lower()):
        return "#" + (found[1] or "".join(digit * 2 for digit in found[2]))
    channels = [int(number) for number in re.findall(r"\d+", text)]
    return (
        "#" + bytes(channels[:3]).hex() if len(channels) in (3, 4) and max(channels) < 256 else ""
    )


def colours_for(names: list[str], taken: Sequence[str] = ()) -> list[str]:
    """A colour of its own for each class: the customary one where its name has one."""
    customary = {
        name: colour
        for name in names
        for stems, colour in reversed(CUSTOMARY_COLOURS.items())
        if any(re.match(stems, word) for word in re.findall(r"[a-z]+", name.lower()))
    }
    plain = () if customary or taken else tuple(CUSTOMARY_COLOURS.values())[:7]
    generated = map(_generated_colour, range(len(names) + len(taken)))
    spare = (colour for colour in (*plain, *OTHER_COLOURS, *generated) if colour not in taken)
    colours: list[str] = []
    for name in names:
        is_free = name in customary and customary[name] not in (*taken, *colours)
        colours.append(customary[name] if is_free else next(spare))
    return colours


def _generated_colour(index: int) -> str:
    """Hues a golden angle apart, at three lightnesses."""
    rgb = colorsys.hls_to_rgb(index * 0.381966 % 1, (0.35, 0.55, 0.75)[index % 3], 0.6)
    return "#" + bytes(round(255 * channel) for channel in rgb).hex()

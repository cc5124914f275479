"""An assessment's figures, as a page and as tables."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...core.assessment.estimates import NOTHING, Estimate
from ...geodata.markup import Markup, figure_or_dash, page, table, tag
from ...geodata.sheets import Records

OLOFSSON = (
    "Olofsson and others (2014), Good practices for estimating area and assessing accuracy of land "
    "change, Remote Sensing of Environment 148, 42-57"
)
STEHMAN = (
    "Stehman (2014), Estimating area and map accuracy for stratified random sampling when the "
    "strata are different from the map classes, International Journal of Remote Sensing 35, "
    "4923-4939"
)


class ClassFigures(NamedTuple):
    name: str
    mapped: float  # hectares, or pixels without a CRS
    users: Estimate  # the share of what is mapped as the class that is the class
    producers: Estimate  # the share of the class that is mapped as it
    share: Estimate  # of the area
    hectares: Estimate


class StratumCount(NamedTuple):
    name: str
    pixels: int
    size: float  # hectares, or pixels without a CRS
    drawn: int
    labelled: int
    from_desk: int


@dataclass(frozen=True)
class Assessment:
    overall: Estimate
    classes: list[ClassFigures]
    matrix: np.ndarray  # (mapped, true) shares of the area, in the order of `classes`
    counts: np.ndarray  # the same, in points
    strata: list[StratumCount]
    hectares: float  # NaN without a CRS
    is_sampled_map: bool  # whether the strata are its own classes
    notes: list[str]
    files: dict[str, str] = field(default_factory=dict)  # by output name, such as "REPORT"

    @property
    def headline(self) -> str:
        value, _, low, high = self.overall
        return (
            f"Overall accuracy: {value:.1%}, with a 95 % interval of {low:.1%} to {high:.1%}, "
            f"from {self.counts.sum():,} labelled points."
        )


def summary(found: Assessment) -> Records:
    def row(name: str, measure: str, estimate: Estimate) -> dict[str, object]:
        figures = {**estimate._asdict(), "margin": estimate.margin}
        return {"class": name, "measure": measure} | {
            column: "" if math.isnan(figure) else f"{figure:.10g}"
            for column, figure in figures.items()
        }

    rows = [
        row(each.name, *pair) for each in found.classes for pair in zip(each._fields[2:], each[2:])
    ]
    covered = sum(s.size for s in found.strata if s.labelled) / sum(s.size for s in found.strata)
    return [
        row("", "overall", found.overall),
        *rows,
        row("", "covered", NOTHING._replace(value=covered)),
    ]


def error_matrix(found: Assessment) -> Records:
    names = [each.name for each in found.classes]
    return [
        {
            "mapped": mapped,
            "true": true,
            "points": int(found.counts[i, j]),
            "share": found.matrix[i, j],
        }
        for i, mapped in enumerate(names)
        for j, true in enumerate(names)
    ]


TABLES = {"SUMMARY": summary, "MATRIX": error_matrix}


def assessment_report(found: Assessment) -> str:
    names, has_areas = [each.name for each in found.classes], math.isfinite(found.hectares)
    scale, unit = sum(s.size for s in found.strata if s.labelled), "ha" if has_areas else "pixels"
    pattern = ",.0f" if scale >= 1000 else ",.2f"
    interval = ["Textbook ±", "95 % interval"]
    areas = [
        [each.name, format(each.mapped, pattern), *_cells(each.share.times(scale), pattern)]
        for each in found.classes
    ]
    accuracies = [
        [each.name, *_cells(each.users.times(100)), *_cells(each.producers.times(100))]
        for each in found.classes
    ]
    strata = [
        [
            s.name,
            format(s.size, pattern),
            s.drawn,
            s.labelled,
            s.from_desk,
            s.drawn - s.labelled,
        ]
        for s in found.strata
    ]
    return page(
        "Accuracy and area",
        tag(
            "p",
            tag("b", found.headline),
            f" Textbook ± {figure_or_dash(100 * found.overall.margin)}.",
        ),
        tag("ul", *(tag("li", note) for note in found.notes)),
        tag("h2", f"Area, in {unit}"),
        table(
            [
                "Class",
                "As mapped",
                "Estimated",
                *interval,
            ],
            areas,
        ),
        tag("h2", "Accuracy by class, in %"),
        tag(
            "p",
            "User's: how much of what is mapped as the class is that class. Producer's: how "
            "much of the class is mapped as it.",
        ),
        table(["Class", "User's", *interval, "Producer's", *interval], accuracies),
        tag("h2", "Error matrix, in % of the area"),
        _matrix(names, 100 * found.matrix, ".2f"),
        tag("h2", "Error matrix, in points"),
        _matrix(names, found.counts, ",d"),
        tag("h2", "Sample"),
        table(
            [
                "Stratum",
                unit,
                "Drawn",
                "Labelled",
                "From the desk",
                "Missing",
            ],
            strata,
        ),
        tag("h2", "Method"),
        tag(
            "p",
            "The sample is stratified and random, and its unit is the pixel. Estimates and "
            f"standard errors follow {OLOFSSON if found.is_sampled_map else STEHMAN}. The textbook "
            "margin is 1.96 standard errors. It is too narrow for rare classes, so quote the 95 % "
            "interval, which combines each stratum's Jeffreys interval (MOVER). Neither allows for "
            "errors in the labels.",
        ),
    )


def _cells(estimate: Estimate, pattern: str = ".1f") -> list[str]:
    value, margin, low, high = (
        figure_or_dash(figure, pattern)
        for figure in (estimate.value, estimate.margin, *estimate[2:])
    )
    return [value, margin, f"{low} to {high}" if math.isfinite(estimate.value) else value]


def _matrix(names: list[str], cells: np.ndarray, pattern: str) -> Markup:
    cells = np.column_stack([cells, cells.sum(axis=1)])
    rows = zip([*names, "All"], np.vstack([cells, cells.sum(axis=0)]).tolist())
    body = [[name, *(format(cell, pattern) for cell in row)] for name, row in rows]
    return table(["Mapped \N{DOWNWARDS ARROW}, found \N{RIGHTWARDS ARROW}", *names, "All"], body)

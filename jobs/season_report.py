"""A simulation's results as one HTML page."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.keys import groups
from ..core.simulation.outcome import Outcome
from ..core.simulation.scores import mean_and_interval
from ..geodata.charts import COLOURS, Backdrop, Curve, line_chart
from ..geodata.image import Image
from ..geodata.markup import Markup, figure_or_dash, page, table, tag
from . import season_tables
from .world import Known

DRAWN_DAYS = 3
GOALS = 6


def season_report(image: Image, known: Known, outcomes: Sequence[Outcome], settings: str) -> str:
    return page(
        f"Simulated field days on {image.name}",
        tag("p", settings),
        tag("h2", "Learning curves"),
        tag("p", "Means over the trials, from the first evening, with 95 % intervals."),
        *_charts(outcomes),
        tag("h2", "At the end"),
        *_summary(outcomes),
        tag("h2", "How many days a map takes"),
        *_days_needed(outcomes),
        tag("h2", "Precision and recall by class"),
        tag(
            "p", "In per cent. A dash marks a season that was shorter, or a class that was absent."
        ),
        *(_by_class(outcome, known, is_open=outcome is outcomes[0]) for outcome in outcomes),
        tag("h2", "The first routes"),
        *_routes(image, known, outcomes),
    )


def _charts(outcomes: Sequence[Outcome]) -> list[Markup]:
    def curve(outcome: Outcome, values: np.ndarray) -> Curve:
        days = slice(min(1, values.shape[1] - 1), None)
        hours = outcome.hours[:, days].mean(axis=0)
        return Curve(outcome.name, hours, *mean_and_interval(100 * values[:, days]))

    return [
        tag(
            "figure", line_chart("Error, %", "Field hours", [curve(o, o.errors) for o in outcomes])
        ),
        tag(
            "figure",
            line_chart("Macro F1, %", "Field hours", [curve(o, o.macro_f1) for o in outcomes]),
        ),
    ]


def _summary(outcomes: Sequence[Outcome]) -> list[Markup]:
    headings = ["Model, strategy", "Days", "Labels", "Error, %", "Macro F1, %", "Lowest error, %"]
    headings += ["Hours to use up the pool", "Matched on day", "Days saved"]
    rows = [
        [
            outcome.name,
            f"{row['days']:.3g}",
            f"{row['labels']:,.0f}",
            f"{100 * row['error']:.1f} ± {figure_or_dash(100 * row['error_interval'])}",
            *(figure_or_dash(100 * row[share]) for share in ("macro_f1", "lowest_error")),
            *(
                figure_or_dash(row[time])
                for time in ("hours_to_use_up", "matched_on_day", "days_saved")
            ),
        ]
        for outcome, row in zip(outcomes, season_tables.summary(outcomes, []))
    ]
    note = (
        f"The last two columns give the day on which “{outcomes[0].name}” reaches that row's "
        "final error, and the days that this saves. A dash means that it never does."
    )
    return [table(headings, rows), tag("p", note)]


def _days_needed(outcomes: Sequence[Outcome]) -> list[Markup]:
    """The days to each of some round errors, from the first evening's down to the lowest."""
    means = [100 * outcome.errors.mean(axis=0) for outcome in outcomes]
    best, first = min(mean.min() for mean in means), min(mean[:2][-1] for mean in means)
    goals = np.unique(np.ceil(np.linspace(best, first, GOALS)))[::-1]
    rows = [
        [outcome.name, *(figure_or_dash(outcome.day_reached(goal / 100)) for goal in goals)]
        for outcome in outcomes
    ]
    note = (
        "Days until the mean error falls to each level. Error is disagreement with the truth "
        "given. If that is an older map, its own mistakes count too, so read where the curve "
        "flattens rather than its height."
    )
    return [table(["Error", *(f"{goal:g} %" for goal in goals)], rows), tag("p", note)]


def _by_class(outcome: Outcome, known: Known, is_open: bool) -> Markup:
    records = season_tables.class_scores([outcome], known.legend.classes)
    moments = [f"{hours} h" for hours in season_tables.CHECKPOINT_HOURS] + ["best"]
    measures = ("precision", "recall")
    headings = [f"{measure.capitalize()}, {moment}" for measure in measures for moment in moments]
    rows = [
        [
            entry.name,
            *(figure_or_dash(100 * records[i][measure]) for measure in measures for i in indices),
        ]
        for entry, indices in zip(
            known.legend.classes, groups(np.arange(len(records)) // len(moments))
        )
    ]
    content = tag("summary", outcome.name), table(["Class", *headings], rows)
    return tag("details", *content, **({"open": ""} if is_open else {}))


def _routes(image: Image, known: Known, outcomes: Sequence[Outcome]) -> list[Markup]:
    backdrop = Backdrop(image)
    positions = np.column_stack(np.divmod(known.pixels, image.grid.width)[::-1]) + 0.5
    days = [
        tag("b", f" Day {day}.", style=f"color: {colour}")
        for day, colour in enumerate(COLOURS[:DRAWN_DAYS], 1)
    ]
    figures = [tag("p", "The order of the stops in the first trial. The white dot is home.", *days)]
    for outcome in outcomes:
        routes = [
            np.vstack([known.ends[0], positions[stops], known.ends[1]])
            for stops in outcome.routes[:DRAWN_DAYS]
        ]
        figures.append(tag("figure", tag("figcaption", outcome.name), backdrop.with_routes(routes)))
    return figures

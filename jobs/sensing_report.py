"""A tile simulation's results, as one HTML page and as tidy tables. Errors are shares of 1."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.errors import counted
from ..core.simulation.scores import mean_and_interval
from ..core.simulation.tile_campaign import TileOutcome
from ..geodata.charts import Curve, histogram, line_chart
from ..geodata.markup import Markup, figure_or_dash, page, table, tag
from ..geodata.sheets import Records

BINS = np.linspace(0, 2, 41)
# What a median ratio up to each bound says of choosing tiles by their place.
VERDICTS = {
    0.75: "Neighbours are much alike, as choosing tiles by place needs. The curves show whether "
    "it pays.",
    0.9: "Neighbours are somewhat alike, so expect a small gain from choosing tiles by place.",
    np.inf: "Neighbours are hardly more alike than any two sites, so a tile's place says little. "
    "Expect SAL to do no better than random tiles. Side information may help.",
}


def summary(outcomes: Sequence[TileOutcome]) -> Records:
    """A row for each contender. Its excess is over the first, trial by trial."""
    rows = []
    for outcome in outcomes:
        error, error_interval = mean_and_interval(outcome.errors[:, -1])
        excess, interval = mean_and_interval(outcome.excess_over(outcomes[0]).mean(axis=1))
        is_rival, matched = outcome is not outcomes[0], outcomes[0].round_reached(float(error))
        rows.append(
            {
                "model": outcome.model,
                "strategy": outcome.strategy,
                "rounds": outcome.rounds,
                **{
                    name: getattr(outcome, name)[:, -1].mean()
                    for name in ("tiles", "labels", "spent")
                },
                "error": error,
                "error_interval": error_interval,
                "mean_error": outcome.errors[:, 1:].mean(),
                "excess": excess if is_rival else np.nan,
                "excess_interval": interval if is_rival else np.nan,
                "matched_in_round": matched if is_rival and np.isfinite(matched) else np.nan,
            }
        )
    return rows


def curves(outcomes: Sequence[TileOutcome]) -> Records:
    """A row for each contender, trial and round."""
    return [
        {"model": outcome.model, "strategy": outcome.strategy, "trial": trial + 1, "round": number}
        | {name: getattr(outcome, name)[trial, number] for name in ("tiles", "labels", "spent")}
        | {"error": error}
        for outcome in outcomes
        for (trial, number), error in np.ndenumerate(outcome.errors)
    ]


TABLES = {"SUMMARY": summary, "CURVES": curves}


def sensing_report(name: str, outcomes: Sequence[TileOutcome], ratios: np.ndarray) -> str:
    first = outcomes[0]
    settings = (
        f"{len(ratios):,} sites and {counted(len(first.errors), 'trial')}, the same for all. Each "
        f"tests on a random third of the sites, and starts with {first.labels[0, 0]:.0f} others, "
        "acquired and labelled. A round labels one acquired site, and acquires more."
    )
    return page(
        f"Simulated tile campaigns on {name}",
        tag("p", settings),
        tag("h2", "Learning curves"),
        tag(
            "p",
            "Means over the trials, with 95 % intervals. A curve ends with its pool or its money.",
        ),
        *(tag("figure", chart) for chart in _charts(outcomes)),
        tag("h2", "At the end"),
        *_summary(outcomes),
        tag("h2", "Are neighbours alike?"),
        *_smoothness(ratios),
    )


def _charts(outcomes: Sequence[TileOutcome]) -> list[Markup]:
    axes = {"Round": lambda o: np.arange(o.rounds + 1), "Tiles acquired": lambda o: o.tiles.mean(0)}
    if any(outcome.spent.any() for outcome in outcomes):
        axes["Spent"] = lambda o: o.spent.mean(axis=0)
    return [
        line_chart(
            "Error, %",
            title,
            [Curve(o.name, x(o), *mean_and_interval(100 * o.errors)) for o in outcomes],
        )
        for title, x in axes.items()
    ]


def _summary(outcomes: Sequence[TileOutcome]) -> list[Markup]:
    def with_interval(row: dict, name: str, pattern: str) -> str:
        value, interval = 100 * row[name], 100 * row[f"{name}_interval"]
        return figure_or_dash(value, pattern) + f" ± {interval:.1f}" * bool(np.isfinite(interval))

    headings = ["Model, strategy", "Rounds", "Tiles", "Labels", "Error, %", "Mean error, %"]
    rows = [
        [
            outcome.name,
            *(f"{row[count]:,.0f}" for count in ("rounds", "tiles", "labels")),
            with_interval(row, "error", ".1f"),
            f"{100 * row['mean_error']:.1f}",
            with_interval(row, "excess", "+.1f"),
            figure_or_dash(row["matched_in_round"], ".0f"),
        ]
        for outcome, row in zip(outcomes, summary(outcomes))
    ]
    note = (
        f"The excess is the mean error less that of “{outcomes[0].name}”, paired by trial, over "
        "the rounds that both play. The last column gives the round in which that one reaches "
        "this row's final error. A dash means that it never does."
    )
    return [table([*headings, "Excess, points", "Matched in round"], rows), tag("p", note)]


def _smoothness(ratios: np.ndarray) -> list[Markup]:
    median = float(np.median(ratios))
    shares = 100 * np.histogram(ratios.clip(max=BINS[-1]), BINS)[0] / len(ratios)
    verdict = next(text for bound, text in VERDICTS.items() if median <= bound)
    reading = (
        "For each site: the distance of its features from those of its four nearest sites, over "
        f"their distance from random sites. The median is {median:.2f}, and "
        f"{np.mean(ratios < 1):.0%} of the sites are below 1. {verdict}"
    )
    return [tag("p", reading), tag("figure", histogram("Sites, %", "Ratio", BINS, shares))]

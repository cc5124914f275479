"""The job `assess`: a map's accuracy, and the areas of its classes, from a random sample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.assessment.estimates import NOTHING, Sample, accuracy_of
from ...core.errors import TruthTrailError, counted, listed
from ...core.progress import LOGGING, Monitor
from ...geodata.campaign.classes import Classes
from ...geodata.class_map import ClassMap
from ...geodata.outputs import Outputs
from ...geodata.returns.legends import read_legend
from ...geodata.sheets import write_csv, write_text
from ...geodata.sources import ALL_FIELDS, ImageSource, PathLike, VectorSource
from ..study import read_input
from .assessment_report import TABLES, Assessment, ClassFigures, StratumCount, assessment_report
from .key import Key, borrowed_legend, has_names
from .maps import open_map
from .reference import Point, Reference, campaign_reference, has_own_design, layer_reference
from .season import Season


def assess(
    map: ImageSource | None = None,  # noqa: A002
    labels: VectorSource | None = None,
    class_field: str = "class",
    *,
    campaign: PathLike | None = None,
    round: int | None = None,  # noqa: A002
    class_names: Sequence[str] | str | None = None,
    strata: ImageSource | None = None,
    area: VectorSource | None = None,
    report: PathLike | None = None,
    summary: PathLike | None = None,
    matrix: PathLike | None = None,
    monitor: Monitor = LOGGING,
) -> Assessment:
    """Estimate with 95 % intervals, and write the outputs that are given a path.

    The arguments are the Processing algorithm's parameters, in lower case. Without `map`, the one
    that was sampled is assessed.
    """
    if bool(campaign) == (labels is not None):
        raise TruthTrailError("Give either the sample's LABELS, or the CAMPAIGN that has them.")
    with Outputs() as outputs:
        pages = outputs.draft_all({"REPORT": report}, (".html", ".htm"))
        sheets = outputs.draft_all({"SUMMARY": summary, "MATRIX": matrix}, (".csv",))
        assessed, sampled = (
            None if source is None else open_map(source, area, outputs, monitor.part(0, 0))
            for source in (map, strata)
        )
        expected = [each.name for each in read_legend(None, class_names, None).categories]
        vector = None if labels is None else read_input("LABELS", labels, outputs, ALL_FIELDS)
        if (strata or area) and (vector is None or has_own_design(vector)):
            raise TruthTrailError(
                "This sample has its own strata and area. Leave out STRATA and AREA, which are "
                "for a sample that was drawn elsewhere."
            )
        if vector is None:
            season = Season.open(campaign or "", outputs)
            reference, classes = campaign_reference(season, round), season.classes
        else:
            names = [*expected, *(assessed.names.values() if assessed else ())]
            reference = layer_reference(vector, class_field, sampled or assessed, names, monitor)
            classes = Classes()
        found = _assessment(reference, assessed, classes, expected)
        for draft in pages.values():
            write_text(assessment_report(found), draft)
        for name, draft in sheets.items():
            write_csv(TABLES[name](found), draft)
        monitor.advance(1)
        found = replace(found, files=outputs.publish())
    monitor.info(found.headline)
    for note in found.notes:
        monitor.warn(note)
    return found


def _assessment(
    reference: Reference, assessed: ClassMap | None, classes: Classes, expected: list[str]
) -> Assessment:
    """The `expected` classes are reported even if neither the map nor the sample has them."""
    points = [point for point in reference.points if point.answer]
    if not points:
        raise TruthTrailError("No point within the strata has a class. Label them first.")
    shown = _shown(reference, points, assessed, classes)
    key, mapped = shown.key, shown.at_points
    true = np.array([key.of_answer(point.answer) for point in points])
    if true.min() >= key.shown:
        raise TruthTrailError(
            f"No label has a class of the map, which has {listed(key.names[: key.shown])}. "
            f"The labels have {listed(key.names[key.shown :])}. Use its names or its codes."
        )
    for name in (*(each.name for each in classes.categories), *expected):
        key.of_answer(name)

    covered, strata = np.unique([point.stratum for point in points], return_inverse=True)
    pixels, sizes = np.array([(each.pixels, each.size) for each in reference.strata])[covered].T
    sample = Sample(sizes / sizes.sum(), pixels, strata, np.array([p.hectares for p in points]))
    is_mapped_in = np.zeros((len(key.names), len(covered)), bool)
    is_mapped_in[mapped, strata] = True
    if not shown.is_sampled:
        is_mapped_in[[*range(key.shown), *mapped]] = True
    found = accuracy_of(sample, mapped, true, is_mapped_in)

    total = float(sizes.sum()) if reference.strata[0].hectares else np.nan
    areas = [share.times(total) for share in found.areas]
    as_mapped = np.pad(shown.sizes, (0, len(key.names) - len(shown.sizes))).tolist()
    figures = list(
        map(ClassFigures, key.names, as_mapped, found.users, found.producers, found.areas, areas)
    )
    tallies = _tallies(reference)
    for name in (each.name for each in tallies if not each.labelled):  # most of it was not seen
        if (index := key.find(name)) is not None:
            figures[index] = figures[index]._replace(
                producers=NOTHING, share=NOTHING, hectares=NOTHING
            )
    counts = np.zeros_like(found.matrix, int)
    np.add.at(counts, (mapped, true), 1)
    right = sample.shares(mapped == true) * np.bincount(strata)
    notes = [*reference.notes, *shown.notes, *key.notes()]
    notes += _gaps(tallies, covered, sample.weights, right)
    return Assessment(
        found.overall, figures, found.matrix, counts, tallies, total, shown.is_sampled, notes
    )


class _Shown(NamedTuple):
    """What a map shows."""

    key: Key
    at_points: np.ndarray  # indices into the key
    sizes: np.ndarray  # by class: hectares, or pixels
    is_sampled: bool  # whether its classes are the strata
    notes: list[str]


def _shown(
    reference: Reference, points: list[Point], assessed: ClassMap | None, classes: Classes
) -> _Shown:
    own = strata = reference.strata
    codes = drawn = np.array([strata[point.stratum].code for point in points], float)
    legend = sampled = {each.code: each.name for each in strata}
    notes = []
    if assessed:
        own, legend, places = assessed.census.strata, assessed.names, [p.xy for p in points]
        codes = assessed.codes_at(assessed.image.grid.pixels_of_points(places, reference.crs))
        if np.isnan(codes).all():
            raise TruthTrailError(f"{assessed.title} has no data at any point. Check its CRS.")
        if gaps := int(np.isnan(codes).sum()):
            notes.append(f"The map has no data at {counted(gaps, 'point')}, which count as errors.")
        if (share := sum(s.size for s in strata) / sum(s.size for s in own)) < 0.99:
            notes.append(f"The figures hold for the area that was sampled: {share:.0%} of the map.")
    present = [each.code for each in own]
    if not has_names(legend):
        legend = {**(legend if assessed else {}), **borrowed_legend(present, sampled, classes)}
        if assessed and has_names(legend):
            read = ", ".join(f"{code} as {legend[code]!r}" for code in present if code in legend)
            notes.append(f"The map names no classes. Its codes were read so: {read}.")
    key = Key(present, legend, classes)
    sizes = np.bincount(list(map(key.of_code, present)), [each.size for each in own])
    is_sampled = [(s.code, s.pixels) for s in own] == [(s.code, s.pixels) for s in strata]
    is_sampled &= bool((codes == drawn).all())
    return _Shown(key, np.array(list(map(key.of_code, codes))), sizes, is_sampled, notes)


def _tallies(reference: Reference) -> list[StratumCount]:
    tallies = []
    for index, (stratum, size) in enumerate(zip(reference.strata, reference.sizes)):
        own = [point for point in reference.points if point.stratum == index and point.answer]
        desk = sum(point.is_from_desk for point in own)
        tallies.append(
            StratumCount(stratum.name, stratum.pixels, stratum.size, size, len(own), desk)
        )
    return tallies


def _gaps(
    tallies: list[StratumCount], covered: np.ndarray, weights: np.ndarray, right: np.ndarray
) -> list[str]:
    """What the missing labels leave unknown. `right` counts the points that the map has right."""
    notes = []
    if empty := [each for each in tallies if not each.labelled]:
        share = sum(each.size for each in empty) / sum(each.size for each in tallies)
        notes.append(
            f"No point is labelled in the strata {listed(each.name for each in empty)}. Every "
            f"figure leaves out their {share:.1%} of the area."
        )
    if lone := [each.name for each in tallies if each.labelled == 1 < each.pixels]:
        notes.append(
            f"The strata {listed(lone)} have one label each, too few for a standard error."
        )
    drawn, labelled = np.array([(tallies[i].drawn, tallies[i].labelled) for i in covered]).T
    if missing := int((drawn - labelled).sum()):
        low, high = weights @ (right / drawn), weights @ ((right + drawn - labelled) / drawn)
        notes.append(
            f"Missing: {missing:,} of {counted(int(drawn.sum()), 'point')}. The figures take them "
            "to be like the rest of their strata. If the map were wrong at all of them, or right, "
            f"its overall accuracy would be {low:.1%}, or {high:.1%}."
        )
    return notes

"""The job `assess`: a map's accuracy, and the areas of its classes, from a random sample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.assessment.estimates import Sample, accuracy_of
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
from .key import Key
from .maps import open_map
from .reference import Point, Reference, campaign_reference, layer_reference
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
        if campaign:
            season = Season.open(campaign, outputs)
            reference, classes = campaign_reference(season, round), season.classes
        else:
            vector = read_input("LABELS", labels or "", outputs, ALL_FIELDS)
            reference = layer_reference(vector, class_field, assessed, sampled, monitor)
            classes = Classes()
        expected = [*classes.categories, *read_legend(None, class_names, None).categories]
        found = _assessment(reference, assessed, classes, [each.name for each in expected])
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
        raise TruthTrailError("No point of the sample has a class yet. Label them first.")
    key, mapped, notes = _mapped(reference, points, assessed, classes)
    true = np.array([key.of_answer(point.answer) for point in points])
    if true.min() >= key.shown:
        raise TruthTrailError(
            f"No label has a class of the map, which has {listed(key.names[: key.shown])}. "
            f"The labels have {listed(key.names[key.shown :])}. Use its names or its codes."
        )
    for name in expected:
        key.of_answer(name)

    covered, strata = np.unique([point.stratum for point in points], return_inverse=True)
    pixels, hectares = np.array([each[2:] for each in reference.strata])[covered].T
    sample = Sample(
        hectares / hectares.sum(), pixels, strata, np.array([p.hectares for p in points])
    )
    is_mapped_in = np.zeros((len(key.names), len(covered)), bool)
    is_mapped_in[mapped, strata] = True
    is_own = bool((is_mapped_in.sum(axis=0) == 1).all())  # each stratum lies in one class
    if not is_own:
        is_mapped_in[[*range(key.shown), *mapped]] = True
    found = accuracy_of(sample, mapped, true, is_mapped_in)

    total = float(hectares.sum()) if reference.crs else np.nan
    areas = [share.times(total) for share in found.areas]
    figures = list(map(ClassFigures, key.names, found.users, found.producers, found.areas, areas))
    counts = np.zeros_like(found.matrix, int)
    np.add.at(counts, (mapped, true), 1)
    tallies = _tallies(reference)
    right = sample.shares(mapped == true) * np.bincount(strata)
    notes = [
        *reference.notes,
        *notes,
        *key.notes(),
        *_gaps(tallies, covered, sample.weights, right),
    ]
    return Assessment(found.overall, figures, found.matrix, counts, tallies, total, is_own, notes)


def _mapped(
    reference: Reference, points: list[Point], assessed: ClassMap | None, classes: Classes
) -> tuple[Key, np.ndarray, list[str]]:
    """The key, the map's class at each point, and what the reader should know of the map."""
    strata, notes = reference.strata, list[str]()
    names = {each.code: each.name for each in strata if each.name != str(each.code)}
    if assessed is None:
        key = Key([each.code for each in strata], names, classes)
        return key, np.array([key.of_code(strata[point.stratum].code) for point in points]), notes
    places = [point.xy for point in points]
    codes = assessed.codes_at(assessed.image.grid.pixels_of_points(places, reference.crs))
    if np.isnan(codes).all():
        raise TruthTrailError(f"{assessed.title} has no data at any point. Check its CRS.")
    if gaps := int(np.isnan(codes).sum()):
        notes.append(f"The map has no data at {counted(gaps, 'point')}, which count as errors.")
    own = assessed.census.strata
    if (size := sum(s.hectares for s in own) / sum(s.hectares for s in strata)) > 1.01:
        notes.append(f"The figures hold for the area that was sampled: {1 / size:.0%} of the map.")
    key = Key([each.code for each in own], assessed.names or names, classes)
    return key, np.array(list(map(key.of_code, codes))), notes


def _tallies(reference: Reference) -> list[StratumCount]:
    tallies = []
    for index, (stratum, size) in enumerate(zip(reference.strata, reference.sizes)):
        own = [point for point in reference.points if point.stratum == index and point.answer]
        desk = sum(point.is_from_desk for point in own)
        tallies.append(StratumCount(stratum.name, stratum.hectares, size, len(own), desk))
    return tallies


def _gaps(
    tallies: list[StratumCount], covered: np.ndarray, weights: np.ndarray, right: np.ndarray
) -> list[str]:
    """What the missing labels leave unknown. `right` counts the points that the map has right."""
    notes = []
    if empty := [each for each in tallies if not each.labelled]:
        share = sum(each.hectares for each in empty) / sum(each.hectares for each in tallies)
        notes.append(
            f"No point is labelled in the strata {listed(each.name for each in empty)}. Every "
            f"figure leaves out their {share:.1%} of the area."
        )
    if lone := [each.name for each in tallies if each.labelled == 1]:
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

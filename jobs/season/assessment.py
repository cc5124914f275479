"""The job `assess`: a map's accuracy, and the areas of its classes, from a random sample."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...core.assessment.estimates import Sample, accuracy_of
from ...core.errors import TruthTrailError, counted, listed
from ...core.progress import LOGGING, Monitor
from ...geodata.campaign.classes import Category, Classes
from ...geodata.class_map import ClassMap
from ...geodata.legend import identity_of
from ...geodata.outputs import Outputs
from ...geodata.returns.legends import read_legend
from ...geodata.sheets import write_csv, write_text
from ...geodata.sources import ALL_FIELDS, ImageSource, PathLike, VectorSource
from ..study import read_input
from .assessment_report import TABLES, Assessment, ClassFigures, StratumCount, assessment_report
from .maps import open_map
from .reference import Reference, campaign_reference, layer_reference
from .season import Season

NOT_MAPPED = "(not mapped)"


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
    labelled = [point for point in reference.points if point.answer]
    if not labelled:
        raise TruthTrailError(
            "No point of the sample has a class yet. Label and record them first."
        )
    strata, notes = reference.strata, list(reference.notes)
    names: Mapping[int, str] = {each.code: each.name for each in strata}
    codes = own = np.array([strata[point.stratum].code for point in labelled], float)
    if assessed:
        places = [point.xy for point in labelled]
        codes = assessed.codes_at(assessed.image.grid.pixels_of_points(places, reference.crs))
        by_code = {each.code: each.name for each in classes.categories}
        names = assessed.names or by_code | {c: n for c, n in names.items() if n != str(c)}
        if np.isnan(codes).all():
            raise TruthTrailError(f"{assessed.title} has no data at any point. Check its CRS.")
    is_own = bool((codes == own).all())
    legend = _Legend(names, codes, classes)
    mapped, true = legend.of_codes(codes), [legend.of_answer(point.answer) for point in labelled]
    if not set(true) & set(range(legend.shown)):
        raise TruthTrailError(
            f"No label has a class of the map, which has {listed(legend.names[: legend.shown])}. "
            f"The labels have {listed(legend.names[legend.shown :])}. Use its names or its codes."
        )

    listed_anyway = list(map(legend.of_answer, expected))
    covered, indices = np.unique([point.stratum for point in labelled], return_inverse=True)
    pixels, hectares = (np.array(column)[covered] for column in list(zip(*strata))[2:])
    areas = np.array([point.hectares for point in labelled])
    sample = Sample(hectares / hectares.sum(), pixels, indices, areas)
    is_mapped_in = np.zeros((len(legend.names), len(covered)), bool)
    is_mapped_in[mapped, indices if is_own else np.arange(len(covered))[:, None]] = True
    found = accuracy_of(sample, np.array(mapped), np.array(true), is_mapped_in)

    counts = np.zeros_like(found.matrix, int)
    np.add.at(counts, (mapped, true), 1)
    tallies = _tallies(reference)
    kept = np.unique([*mapped, *true, *listed_anyway])
    total = float(hectares.sum()) if reference.crs else np.nan
    figures = [
        ClassFigures(
            legend.names[i],
            found.users[i],
            found.producers[i],
            found.areas[i],
            found.areas[i].times(total),
        )
        for i in kept
    ]
    right = sample.shares(np.array(mapped) == true) * [tallies[i].labelled for i in covered]
    notes += legend.notes(counts) + _gaps(tallies, covered, sample.weights, right)
    square = np.ix_(kept, kept)
    return Assessment(
        found.overall, figures, found.matrix[square], counts[square], tallies, total, is_own, notes
    )


class _Legend:
    """The map's classes, and then those that only the labels have."""

    def __init__(self, names: Mapping[int, str], codes: np.ndarray, classes: Classes) -> None:
        self._classes = classes
        found = sorted({*names, *codes[~np.isnan(codes)].astype(int).tolist()})
        # A map without names has the campaign's codes.
        known = {code: name for code, name in names.items() if name != str(code)}
        known = known or {each.code: each.name for each in classes.categories}
        self._strangers = [code for code in found if known and code not in known]
        self._map = Classes(Category(code, known.get(code, str(code))) for code in found)
        self.names = list({self._map.spelling(each.name): None for each in self._map.categories})
        self.names += [NOT_MAPPED] * bool(np.isnan(codes).any())
        self.shown = len(self.names)
        self._by_code = {each.code: self._map.spelling(each.name) for each in self._map.categories}

    def of_codes(self, codes: np.ndarray) -> list[int]:
        return [self.names.index(self._by_code.get(code, NOT_MAPPED)) for code in codes.tolist()]

    def of_answer(self, answer: str) -> int:
        """By its name or code; or by its group, in a map of groups."""
        category = self._classes.find(answer)
        texts = answer, category.group if category else ""
        name = next((self._map.spelling(text) for text in texts if self._map.find(text)), answer)
        spellings = list(map(identity_of, self.names))
        if identity_of(name) not in spellings:
            self.names.append(name)
            return len(spellings)
        return spellings.index(identity_of(name))

    def notes(self, counts: np.ndarray) -> list[str]:
        notes = []
        if self._strangers:
            notes.append(f"The map has values outside its legend: {listed(self._strangers)}.")
        if never := self.names[self.shown :]:
            notes.append(f"The map never shows {listed(never)}.")
        if NOT_MAPPED in self.names:
            points = counted(int(counts[self.shown - 1].sum()), "point")
            notes.append(f"The map has no data at {points}, which count as errors.")
        return notes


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

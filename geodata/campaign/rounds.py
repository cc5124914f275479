"""A campaign's history: its steps, and the stops that its rounds asked for."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from osgeo import ogr

from ...core.errors import TruthTrailError, listed
from ..places import point_wkb
from ..tables import Row, Table
from .file import Campaign, Change, new_key, now
from .format import TABLES
from .rows import Record

START, RECORD, MARK, MAP = "start", "record", "mark", "map"
PLAN, SENSE, SAMPLE = "plan", "sense", "sample"
ROUND_MAKERS = (PLAN, SENSE, SAMPLE)


class History:
    """Each run that changes a campaign is a step. One that asks for stops begins a round."""

    def __init__(self, campaign: Campaign | None) -> None:
        self._campaign = campaign
        self.steps = [row for row in self._rows("rounds") if row["step"] is not None]
        self.next_step = 1 + max((row["step"] for row in self.steps), default=0)
        firsts = [row for row in self.steps if row["action"] in ROUND_MAKERS]
        self.actions = {row["round"]: row["action"] for row in firsts}
        self.first_steps = {row["round"]: row["step"] for row in firsts}
        self.round: int = max(self.actions, default=0)
        self.undone = {row["step"] for row in self.steps if row["undone"]}

    @cached_property
    def stops(self) -> list[Record]:
        """Each with the `target` of its reports, which all stops of one place or tile share.

        A validation point is where it was drawn, whatever was done to its geometry since.
        """
        targets: dict[tuple[bool, bytes], str] = {}
        stops = [row for row in self._rows("stops") if row["round"] in self.actions]
        for stop in stops:
            action = self.actions[stop["round"]]
            if action == SAMPLE:
                stop["wkb"] = point_wkb(stop["x"], stop["y"])
            stop["target"] = targets.setdefault((action == SAMPLE, stop["wkb"]), stop["uuid"])
            if action == SENSE:
                stop["target"] = site_target(stop["site_id"])
        return [stop for stop in stops if stop["wkb"]]

    @cached_property
    def by_id(self) -> dict[object, Record]:
        return {stop["stop_id"]: stop for stop in self.stops}

    @cached_property
    def sample_stops(self) -> list[Record]:
        return list(filter(self.is_of_sample, self.stops))

    def is_of_sample(self, stop: Record | None) -> bool:
        return stop is not None and self.actions[stop["round"]] == SAMPLE

    def latest(self, action: str) -> int | None:
        return max((number for number, own in self.actions.items() if own == action), default=None)

    def chosen(self, number: int | None, actions: tuple[str, ...], noun: str, remedy: str) -> int:
        """The round of this number, or else the latest, among those of some kinds."""
        rounds = [each for each, action in self.actions.items() if action in actions]
        if not rounds:
            raise TruthTrailError(f"CAMPAIGN has no {noun} yet. {remedy}")
        if number not in (None, *rounds):
            raise TruthTrailError(f"ROUND {number} is no {noun}. Choose from {listed(rounds, 50)}.")
        return max(rounds) if number is None else number

    def log(self, change: Change, action: str, **figures: Any) -> None:
        number = self.round + (action in ROUND_MAKERS)
        row = {"uuid": new_key(), "step": self.next_step, "round": number, "time": now()}
        change.added["rounds"].append({**row, "action": action, "undone": False, **figures})

    def number(self, stops: Table) -> None:
        """Give the next round's stops IDs that no other has. They start after a whole hundred."""
        last = max((row["stop_id"] or 0 for row in self.stops), default=0)
        for stop_id, row in enumerate(stops.rows, last // 100 * 100 + 101):
            row.values["stop_id"] = stop_id

    def keep(self, change: Change, name: str, table: Table, crs: str) -> None:
        """Store the next round's stops or routes."""
        for shape, values in table.in_crs(crs).shapes():
            known = {field: values[field] for field in values.keys() & TABLES[name].fields.keys()}
            own = {"uuid": new_key(), "round": self.round + 1, "wkb": bytes(shape.ExportToIsoWkb())}
            if values.get("stratum") is not None:
                own["x"], own["y"] = shape.GetPoint_2D()
            change.added[name].append(known | own)

    def table(self, name: str, number: int) -> Table:
        """A round's stops or routes."""
        rows = self.stops if name == "stops" else self._rows(name)
        crs = self._campaign.crs if self._campaign else ""
        kind = "Point" if name == "stops" else "LineString"
        return Table(kind, crs, TABLES[name].fields, list(_of_round(rows, number)))

    def _rows(self, table: str) -> list[Record]:
        return self._campaign.rows(table) if self._campaign else []


def site_target(site: int) -> str:
    return f"site {site}"


def _of_round(rows: list[Record], number: int) -> Iterator[Row]:
    for row in rows:
        if row["round"] == number and row["wkb"]:
            yield Row(ogr.CreateGeometryFromWkb(row["wkb"]).GetPoints(2), row)

"""No kill, full disk or second writer loses a label or leaves half a round."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from osgeo import ogr
from season_support import FILE, answers, planned, recorded, sql, started, stored, write_rows
from support import ROOT, points, vector

from truthtrail.geodata.campaign.format import TABLES
from truthtrail.jobs import Cancelled, Monitor, TruthTrailError, plan, record

KILLS = 200


@pytest.fixture
def stops():
    """A campaign whose next recording adds, replaces and skips labels, and brings a class."""
    started(labels=vector(points()), context="none")
    stops = planned()
    recorded(answers(stops[:3]))
    write_rows([{"stop_id": 101, "class": "bog"}, *answers(stops[3:-1])], "next.csv")
    return stops


def sizes(file=FILE):
    return {table: sql(f"SELECT count(*) FROM {table}", file)[0][0] for table in TABLES}


def test_a_process_that_is_killed_at_any_moment_leaves_all_of_its_round_or_none(stops):
    script = [sys.executable, str(ROOT / "tests/killer.py"), str(KILLS)]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    ran = subprocess.run(script, env=environment, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr
    outcomes = json.loads(ran.stdout)
    assert sum(outcomes[job][end] for job in outcomes for end in ("none", "all")) == KILLS
    assert all(counts["none"] and counts["all"] for counts in outcomes.values())
    assert sum(counts["in a transaction"] for counts in outcomes.values())


@pytest.mark.parametrize("job", [lambda: record(FILE, "next.csv"), planned], ids=["record", "plan"])
def test_a_full_disk_leaves_all_of_a_round_or_none(stops, job):
    shutil.copy(FILE, "start.gpkg")
    before, size, outcomes = sizes(), Path(FILE).stat().st_size, []
    job()
    after, limits = sizes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    previous = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    for room in (0, 5000, 30_000, size // 2, size - 4096, size, size + 4096, 2 * size):
        shutil.copy("start.gpkg", FILE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            job()
            outcomes.append("")
        except TruthTrailError as error:
            outcomes.append(str(error))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert sizes() == (before if outcomes[-1] else after)
        assert {layer.GetName(): len(layer) for layer in ogr.Open(FILE)} == sizes()
        assert sql("PRAGMA integrity_check") == [("ok",)]
    signal.signal(signal.SIGXFSZ, previous)
    assert ("disk has room" in outcomes[0], outcomes[-1]) == (True, "")


def test_cancel_changes_nothing(stops):
    before = Path(FILE).read_bytes()
    for job in (lambda **m: record(FILE, "next.csv", **m), lambda **m: plan(campaign=FILE, **m)):
        done = []
        with pytest.raises(Cancelled):
            job(monitor=Monitor(progress=done.append, cancelled=lambda d=done: d and d[-1] > 0.6))
    assert Path(FILE).read_bytes() == before


def test_writers_at_once_all_get_their_turn():
    started(context="none", budget=4)
    stops = planned()
    files = [write_rows(answers(stops[first::3]), f"crew{first}.csv") for first in (0, 1, 2, 0)]
    calls = [f"record({FILE!r}, {file!r})" for file in files] + [f"plan(campaign={FILE!r})"] * 2
    commands = [[sys.executable, "-c", f"from truthtrail.jobs import *; {call}"] for call in calls]
    with ThreadPoolExecutor(len(commands)) as pool:
        assert [run.returncode for run in pool.map(subprocess.run, commands)] == [0] * 6
    assert sorted(row["stop_id"] for row in stored()) == [stop["stop_id"] for stop in stops]
    assert sql("SELECT step FROM rounds") == [(step,) for step in range(1, 8)]
    assert sql("SELECT count(*) - count(DISTINCT stop_id), max(round) FROM stops") == [(0, 3)]
    assert not stored("missed")

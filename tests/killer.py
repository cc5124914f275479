"""Kills `record` and `plan` at random moments, and checks the campaign after each.

It runs by itself, as a process with QGIS's threads cannot fork safely. Half the moments are drawn
over the whole job, and half over the transaction at its end, which is a small part of it.
"""

import json
import os
import random
import shutil
import signal
import sys
import time
from collections import Counter
from pathlib import Path

from osgeo import ogr

from truthtrail.geodata.campaign.file import Campaign
from truthtrail.geodata.campaign.format import TABLES
from truthtrail.jobs import Monitor, plan, record

FILE = "season.gpkg"
JOURNAL = Path(f"{FILE}-journal")
QUIET = {"monitor": Monitor(info=str, warn=str), "workers": 1}
JOBS = {
    "record": lambda: record(FILE, "next.csv", **QUIET),
    "plan": lambda: plan(campaign=FILE, **QUIET),
}


def contents():
    """All but what is new in each run."""
    campaign, package = Campaign(FILE), ogr.Open(FILE)
    assert all(layer.GetFeatureCount() == len(list(layer)) for layer in package)
    return [
        [
            {k: v for k, v in row.items() if k not in ("uuid", "time")}
            for row in campaign.rows(table)
        ]
        for table in TABLES
    ]


def begun(job):
    """A process at the job, on a fresh copy of the campaign."""
    JOURNAL.unlink(missing_ok=True)
    shutil.copy("start.gpkg", FILE)
    if not (child := os.fork()):
        job()
        time.sleep(60)
    return child


def wait_for_journal(is_there):
    deadline = time.monotonic() + 2  # a busy machine may let a whole transaction go by unseen
    while JOURNAL.exists() != is_there and time.monotonic() < deadline:
        time.sleep(0.0002)
    return time.monotonic()


def kill(child):
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)


def outcomes(job, count, rng):
    shutil.copy("start.gpkg", FILE)
    before = contents()
    job()
    after, start, child = contents(), time.monotonic(), begun(job)
    opened, closed = wait_for_journal(True), wait_for_journal(False)
    kill(child)
    found = Counter(dict.fromkeys(("none", "all", "in a transaction"), 0))
    for number in range(count):
        child = begun(job)
        if number % 2:
            wait_for_journal(True)
        time.sleep(1.5 * rng.random() * (closed - (opened if number % 2 else start)))
        kill(child)
        found["in a transaction"] += JOURNAL.exists()
        now = contents()
        assert now in (before, after), f"kill {number} left half a round"
        found["all" if now == after else "none"] += 1
        if now == before and number % 10 == 1:
            job()
            assert contents() == after
    return found


if __name__ == "__main__":
    shutil.copy(FILE, "start.gpkg")
    each, rng = int(sys.argv[1]) // len(JOBS), random.Random(0)
    print(json.dumps({name: outcomes(job, each, rng) for name, job in JOBS.items()}))

"""The campaign file, and rounds that acquire their own tiles."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from support import (
    BANDS,
    CRS,
    ROOT,
    TRUTH,
    box,
    files_here,
    point,
    vector,
    write_image,
    write_vector,
)
from tile_support import (
    NORTH,
    WEST,
    computed,
    table_of,
    town,
    type_classes,
    write_cloud,
    write_network,
)

from truthtrail.core import options
from truthtrail.jobs import Cancelled, Monitor, TruthTrailError, features, sense


def start(**settings):
    """A grid of 20 x 16 tiles, each 5 pixels square."""
    settings = {"image": write_image(), "tile_size": 150, **settings}
    return features("campaign.gpkg", output="tiles.gpkg", **settings)


def class_of(site):
    row, column = divmod(site - 1, 20)
    return f"class {np.bincount(TRUTH[5 * row :, 5 * column :][:5, :5].ravel()).argmax()}"


def play_round(**settings):
    made = sense("tiles.gpkg", campaign="campaign.gpkg", **settings)
    type_classes("tiles.gpkg", {site: class_of(site) for site in made.to_label.ids})
    return made


class Spy:
    """A source that notes which tiles of the grid it is asked for."""

    crs = ""

    def __init__(self, secret=0, allowed=range(1, 321), fails_after=np.inf):
        self.asked, self._secret, self._allowed, self._fails_after = (
            [],
            secret,
            allowed,
            fails_after,
        )

    def describe(self, tile):
        column, row = (np.abs(tile.vertices.mean(axis=0) - (WEST, NORTH)) // 150).astype(int)
        if len(self.asked) >= self._fails_after:
            raise TruthTrailError("The shop is closed.")
        self.asked.append(20 * row + column + 1)
        vector = BANDS[:, 5 * row :, 5 * column :][:, :5, :5].mean(axis=(1, 2))
        return vector if self.asked[-1] in self._allowed else vector + self._secret


def test_the_analyst_only_labels_and_the_map_improves():
    assert start().computed == 0
    errors, truth = [], np.array([class_of(site) for site in range(1, 321)])
    for count in (10, 5, 5, 5, 5, 5, 5, 5):
        made = play_round(batch=5, predicted="predicted.gpkg", to_label="to_label.gpkg")
        assert len(made.to_label.ids) == count
        assert all(made.to_label.column("features"))
        errors += [np.mean(made.predicted.column("predicted") != truth)] if made.predicted else []
    assert len(table_of("campaign.gpkg", "acquired")) == 80
    assert errors[-1] < errors[0] - 0.05


@pytest.mark.parametrize("strategy", options.SENSING_STRATEGIES)
def test_no_strategy_reads_a_tile_that_it_has_not_acquired(strategy):
    start(image=None, area=vector([(box(0, 0, 80, 100), None)]))
    spy = Spy()
    rounds = [play_round(strategy=strategy, source=spy, entropy="entropy.tif") for _ in range(6)]
    assert (
        len(spy.asked)
        == len(set(spy.asked))
        == sum(len(made.to_acquire.ids) for made in rounds)
        == 20
    )


def test_a_moved_folder_goes_on_as_before():
    os.makedirs("before/imagery")
    os.chdir("before")
    start(image=write_image("imagery/é it's.tif"))
    play_round()
    expected = sense("tiles.gpkg", campaign="campaign.gpkg", acquire=False).to_acquire.ids
    os.chdir("..")
    os.rename("before", "after")
    assert len(table_of("after/campaign.gpkg", "acquired")) == 10
    assert sense("after/tiles.gpkg", campaign="after/campaign.gpkg").to_acquire.ids == expected
    assert len(table_of("after/campaign.gpkg", "acquired")) == 12


@pytest.mark.parametrize("copy", ["copy.shp", "copy.geojson", "copy.gpkg"])
@pytest.mark.parametrize("crs", [CRS, "EPSG:4326"])
def test_tiles_are_recognised_in_any_copy_of_the_layer(copy, crs):
    start()
    first = play_round()
    gdal.VectorTranslate(copy, "tiles.gpkg", dstSRS=crs, selectFields=["site_id", "class"])
    assert len(computed(copy, acquire="none")[0]) == 10
    assert computed("tiles.gpkg", to_acquire=copy)[1] == 310
    assert computed(copy)[1] == 0
    assert (
        sense(copy, campaign="campaign.gpkg").to_label.column("site_id")[0]
        not in first.to_label.ids
    )


def test_twins_are_computed_once_and_tiles_that_share_only_a_centre_are_not_twins():
    sites = vector([(box(*edges), {}) for edges in [(0, 0, 9, 9), (0, 0, 9, 9), (3, 3, 6, 6)]])
    found, count, _ = computed(sites, image=write_image())
    assert count == 2
    assert found[0].tolist() == found[1].tolist() != found[2].tolist()


def test_an_empty_tile_is_not_proposed_again_but_a_later_delivery_can_fill_it():
    holed = BANDS.copy()
    holed[:, :, :50] = np.nan
    start(image=write_image("holed.tif", holed))
    rounds = [play_round(batch=5) for _ in range(4)]
    bought = [site for made in rounds for site in made.to_acquire.ids]
    assert len(set(bought)) == len(bought)
    assert all((site - 1) % 20 >= 10 for made in rounds for site in made.to_label.ids)
    found, _, _ = computed("tiles.gpkg", image=write_image())
    assert np.isfinite(list(found.values())).all()
    assert len(table_of("campaign.gpkg", "acquired")) == 320


def test_what_was_acquired_survives_a_failure_and_cancel():
    start()
    spy = Spy(fails_after=7)
    with pytest.raises(TruthTrailError, match="The shop is closed"):
        computed("tiles.gpkg", source=spy, workers=2)
    assert len(table_of("campaign.gpkg", "acquired")) == len(spy.asked) >= 7
    again = Spy()
    with pytest.raises(Cancelled):
        features(
            "campaign.gpkg",
            "tiles.gpkg",
            source=again,
            monitor=Monitor(cancelled=lambda: len(again.asked) > 20),
        )
    assert len(table_of("campaign.gpkg", "acquired")) == len({*spy.asked, *again.asked})
    assert not set(spy.asked) & set(again.asked)


SLOW_RUN = """
import time, truthtrail.jobs as jobs
class Spy:
    crs = ""
    def describe(self, tile):
        time.sleep(0.05)
        print(flush=True)
        return [0] * 6
jobs.features("campaign.gpkg", "tiles.gpkg", source=Spy(), workers=1)
"""


def test_a_killed_run_keeps_what_it_had_finished():
    start()
    with subprocess.Popen([sys.executable, "-c", SLOW_RUN], stdout=subprocess.PIPE) as run:
        for _ in range(40):
            run.stdout.readline()
        time.sleep(0.02)
        run.send_signal(signal.SIGKILL)
    assert 220 < computed("tiles.gpkg", source=Spy())[1] <= 300


def test_features_of_another_kind_are_never_mixed_in():
    start(acquire="all")
    sites = vector([(box(1, 1, 4, 4), {})])
    bytes_ = write_image("bytes.tif", BANDS.astype("u1"))
    for other in ({"bands": "1,2"}, {"image": bytes_}, {"cloud": write_cloud("town.las", town())}):
        with pytest.raises(TruthTrailError, match="cannot be compared"):
            computed(sites, **other)
    with pytest.raises(TruthTrailError, match="differ in TILE_SIZE"):
        computed(vector([(point(2, 2), {})]), tile_size=60)
    with pytest.raises(TruthTrailError, match="320 sites whose field 'features' is not from this"):
        computed("tiles.gpkg", "other.gpkg", image="image.tif")


def test_no_output_replaces_labels_or_the_image():
    start()
    play_round(to_acquire="order.gpkg")
    before = files_here()
    for run, message in (
        (lambda: features("campaign.gpkg", output="tiles.gpkg"), "'class' holds values that would"),
        (lambda: features("campaign.gpkg", "order.gpkg", output="tiles.gpkg"), "'class' holds"),
        (lambda: play_round(acquire=False, entropy="image.tif"), "ENTROPY would overwrite"),
    ):
        with pytest.raises(TruthTrailError, match=message):
            run()
    assert files_here() == before


def test_a_mistaken_label_can_be_cleared():
    start()
    mistake = play_round().to_label.ids[0]
    play_round(predicted="predicted.gpkg", to_label="to_label.gpkg")
    type_classes("tiles.gpkg", {mistake: None})
    made = play_round(predicted="predicted.gpkg", to_label="to_label.gpkg")
    assert made.predicted.column("basis").count("label") == 10 + 1 - 1


def test_a_delivery_closes_no_tile_that_it_does_not_cover():
    start(image=None, area=vector([(box(0, 0, 80, 100), None)]))
    corner = write_image("corner.tif", BANDS[:, :10, :11])  # four tiles, and a sliver of two more
    found, count, log = computed("tiles.gpkg", image=corner)
    assert (len(found), count) == (4, 4)
    assert "does not cover 316 tiles" in log
    made = sense("tiles.gpkg", campaign="campaign.gpkg")
    assert (len(made.to_acquire.ids), len(table_of("campaign.gpkg", "acquired"))) == (6, 4)
    with pytest.raises(TruthTrailError, match="covers none.*wrong CRS"):
        computed(vector([(box(20, 20, 25, 25), {})]), image=write_image(crs="EPSG:32618"))


def test_an_image_given_again_goes_through_the_same_network():
    image = write_image("bytes.tif", BANDS.astype("u1"))
    start(image=image, network=write_network("tiny.onnx"), bands="3,2,1")
    assert set(map(len, play_round(image=image).to_label.column("features"))) == {3 * 4}


def test_a_campaign_behind_a_link_finds_its_image():
    os.makedirs("far/away")
    os.symlink("far/away", "link")
    features("link/campaign.gpkg", image=write_image(), tile_size=300)
    assert computed(None, "link/campaign.gpkg", acquire="all")[1] == 80


def test_a_run_waits_for_a_lock_and_gives_way_to_another_run():
    start()
    with closing(sqlite3.connect("campaign.gpkg", check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        threading.Timer(0.7, other.rollback).start()
        assert computed(vector([(box(0, 0, 5, 5), {})]), source=Spy())[1] == 1

    class Overtaken(Spy):
        def describe(self, tile):
            computed(vector([(box(5, 5, 10, 10), {})]), source=Spy())
            return super().describe(tile)

    Overtaken.__name__ = "Spy"
    with pytest.raises(TruthTrailError, match="Another run has changed"):
        computed(vector([(box(5, 5, 10, 10), {})]), source=Overtaken())
    assert len(table_of("campaign.gpkg", "acquired")) == 2


def test_a_limit_needs_every_site_that_was_paid_for():
    sites = [(box(0, c, 5, c + 5), {"class": None, "price": 1}) for c in range(0, 100, 5)]
    terms = {"campaign": "campaign.gpkg", "price_field": "price", "spending_limit": 10}
    assert sense(vector(sites), image=write_image(), **terms).cost == 10
    with pytest.raises(TruthTrailError, match="what was spent is not known"):
        sense(vector(sites[:9]), **terms)


@pytest.mark.parametrize(
    "others", [[], ["POLYGON ((700000 3959000, 700090 3959000, 700000 3959090, 700000 3959000))"]]
)
def test_a_bow_tie_is_a_tile(others):
    bow_tie = "POLYGON (({0} {1}, {2} {3}, {2} {1}, {0} {3}, {0} {1}))".format(
        *(WEST, NORTH - 300, WEST + 300, NORTH)
    )
    sites = vector([(wkt, {}) for wkt in (bow_tie, *others)])
    assert len(computed(sites, image=write_image())[0]) == 1 + len(others)
    assert computed(sites)[1] == 0


def test_bad_campaigns_and_requests_are_refused_and_nothing_changes():
    start()
    write_vector("labels.gpkg", [(box(0, 0, 1, 1), 1)])
    Path("cut.gpkg").write_bytes(Path("campaign.gpkg").read_bytes()[:30_000])
    with closing(sqlite3.connect(shutil.copy("campaign.gpkg", "newer.gpkg"))) as newer, newer:
        newer.execute("UPDATE settings SET value = '99' WHERE name = 'format'")
    before = files_here()
    for campaign, settings, message in (
        ("labels.gpkg", {}, "'labels.gpkg' cannot be read .it has no settings"),
        ("cut.gpkg", {}, "'cut.gpkg' cannot be"),
        ("newer.gpkg", {}, "'newer.gpkg' has format 99.*Update the plugin"),
        ("campaign.shp", {}, "ends in .gpkg"),
        ("campaign.gpkg", {"output": "campaign.gpkg"}, "OUTPUT would overwrite"),
        ("campaign.gpkg", {"tile_size": None, "to_acquire": "labels.gpkg"}, "has 1 site that"),
        ("new.gpkg", {"sites": "tiles.gpkg"}, "no source of features"),
        ("new.gpkg", {"image": "image.tif"}, "Give SITES, or TILE_SIZE"),
        ("new.gpkg", {"area": "labels.gpkg", "tile_size": 0.001}, "900,000,000 tiles"),
        ("new.gpkg", {"image": "image.tif", "bands": "9", "tile_size": 90}, r"BANDS is \[9\]"),
        ("new.gpkg", {"image": "image.tif", "cloud": "a.las"}, "not both"),
    ):
        with pytest.raises(TruthTrailError, match=message):
            features(campaign, **settings)
    assert files_here() == before


def test_a_campaign_of_format_1_opens_whole():
    shutil.copy(ROOT / "tests/campaigns/format-1.gpkg", "campaign.gpkg")
    write_cloud("town.las", town())
    stored, _, _ = computed()
    every, count, _ = computed(acquire="all")
    assert (len(stored), len(every), count) == (12, 18, 6)
    assert all(np.array_equal(every[site], stored[site]) for site in stored)
    assert every[13] @ stored[1] > 0.9 > 0.3 > every[18] @ stored[1]

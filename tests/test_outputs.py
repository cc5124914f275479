"""Outputs appear whole or not at all, and nothing else is harmed."""

import resource
import signal
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
from osgeo import gdal
from support import (
    HOME,
    files_here,
    mapped,
    points,
    read_features,
    vector,
    write_image,
    write_vector,
)

from truthtrail.jobs import Cancelled, Monitor, TruthTrailError, make_map, plan


@pytest.fixture(autouse=True, params=[False, True], ids=["quiet GDAL", "raising GDAL"])
def gdal_exceptions(request):
    """Another plugin may have set this either way."""
    if request.param:
        gdal.UseExceptions()
    yield
    if request.param:
        gdal.DontUseExceptions()


@contextmanager
def nothing_changes():
    before = files_here()
    yield
    assert files_here() == before


@contextmanager
def disk_full_after(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_an_output_may_not_replace_an_input():
    image, labels = write_image(), write_vector("labels.gpkg", points())
    gdal.Translate("view.vrt", image)
    Path("link.tif").symlink_to(image)
    with nothing_changes():
        for source, target in ((image, "./image.tif"), ("view.vrt", image), (image, "link.tif")):
            with pytest.raises(TruthTrailError, match="CLASSES would overwrite .* IMAGE"):
                make_map(source, labels, "class", classes=target)
        for target in (labels, f"{labels}|layername=LABELS"):
            with pytest.raises(TruthTrailError, match="STOPS would overwrite .* LABELS"):
                plan(image, labels, "class", home=HOME, stops=target)


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ({"stops": "day.shp", "route": "day.shp"}, "STOPS and ROUTE are both"),
        ({"stops": "stops.xyz"}, "ends in .gpkg or .shp"),
        ({"stops": "image.tif/stops.shp"}, "cannot be written"),
    ],
)
def test_a_bad_name_is_refused(outputs, message):
    image = write_image()
    with nothing_changes(), pytest.raises(TruthTrailError, match=message):
        plan(image, home=HOME, **outputs)


def test_the_other_layers_of_a_geopackage_survive():
    image, season = write_image(), write_vector("season.gpkg", points(), layer="relevés")
    labels = f"{season}|layername=relevés"
    outputs = {name: f"{season}|layername={name} d'été" for name in ("stops", "route")}
    for budget in (3, 1):
        day = plan(image, labels, "class", home=HOME, budget=budget, **outputs)
        assert len(read_features(day.files["STOPS"])) == len(day.stops.rows)
        assert len(read_features(day.files["ROUTE"])) == len(day.route.rows)
    assert len(read_features(labels)) == len(points())


@pytest.mark.parametrize("suffix", [".shp", ".gpkg"])
def test_every_field_survives_in_the_file(suffix):
    labels = vector([(wkt, f"=forêt '森林' {value}") for wkt, value in points()])
    day = plan(write_image(), labels, home=HOME, stops=f"a b/s{suffix}", route=f"a b/r{suffix}")
    for table, file in ((day.stops, day.files["STOPS"]), (day.route, day.files["ROUTE"])):
        for row, stored in zip(table.rows, read_features(file), strict=True):
            assert stored.pop("xy") == row.vertices
            assert stored == pytest.approx(row.values)


def test_cancelling_at_any_moment_leaves_the_earlier_map():
    mapped(seed=1)
    for patience in count():
        calls, before = count(), files_here()
        monitor = Monitor(cancelled=lambda calls=calls, patience=patience: next(calls) >= patience)
        try:
            make_map("clean.tif", vector(points()), classes="classes.tif", monitor=monitor)
        except Cancelled:
            assert files_here() == before
        else:
            break
    assert patience > 3


def test_progress_rises_to_the_end():
    seen = []
    plan(
        write_image(),
        vector(points()),
        home=HOME,
        entropy="e.tif",
        monitor=Monitor(progress=seen.append),
    )
    assert seen == sorted(seen)
    assert seen[-1] == 1


@pytest.mark.parametrize(
    "output", [{"entropy": "entropy.tif"}, {"stops": "stops.gpkg"}, {"route": "route.shp"}]
)
def test_a_full_disk_leaves_the_earlier_output(output):
    image, labels = write_image(), vector(points())
    plan(image, labels, home=HOME, seed=1, **output)
    with nothing_changes(), pytest.raises(TruthTrailError, match="cannot be written"):  # noqa: SIM117
        with disk_full_after(2000):
            plan(image, labels, home=HOME, **output)


def test_statistics_of_an_earlier_raster_do_not_outlive_it():
    mapped()
    gdal.Info("entropy.tif", stats=True)
    assert Path("entropy.tif.aux.xml").exists()
    mapped(seed=1)
    assert not Path("entropy.tif.aux.xml").exists()

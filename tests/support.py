"""A corner of the sample scene, and ways to write it as users would."""

import math
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from osgeo import gdal, gdal_array, ogr, osr

from truthtrail.geodata.failures import open_layers
from truthtrail.jobs import Feature, Monitor, Vector, make_map

ROOT = Path(__file__).resolve().parents[1]
SAMPLE = ROOT / "sample"
HEIGHT, WIDTH = 80, 100
CRS = "EPSG:32617"
GRID = (700_000, 30, 0, 3_960_000, 0, -30)
BANDS = gdal.Open(str(SAMPLE / "image.tif")).ReadAsArray(130, 120, WIDTH, HEIGHT).astype("f4")
TRUTH = gdal.Open(str(SAMPLE / "truth.tif")).ReadAsArray(130, 120, WIDTH, HEIGHT)
# (row, column, class), on a lattice whose points do not touch.
LABELLED = [
    (row, column, int(TRUTH[row, column]))
    for row in range(4, HEIGHT, 14)
    for column in range(5, WIDTH, 15)
]


def reference(crs):
    result = osr.SpatialReference()
    result.SetFromUserInput(crs)
    result.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return result


def moved(xy, source, target):
    return osr.CoordinateTransformation(reference(source), reference(target)).TransformPoint(*xy)[
        :2
    ]


def centre(row, column, grid=GRID):
    return tuple(gdal.ApplyGeoTransform(grid, column + 0.5, row + 0.5))


HOME = centre(HEIGHT / 2, WIDTH / 2)


def point(row, column, grid=GRID):
    return "POINT ({!r} {!r})".format(*centre(row, column, grid))


def line(*pixels):
    return "LINESTRING (" + ", ".join("{} {}".format(*centre(*pixel)) for pixel in pixels) + ")"


def ring(top, left, bottom, right):
    corners = [(top, left), (top, right), (bottom, right), (bottom, left), (top, left)]
    return "(" + ", ".join("{} {}".format(*centre(r - 0.5, c - 0.5)) for r, c in corners) + ")"


def box(top, left, bottom, right):
    """A polygon around whole pixels, ends excluded."""
    return f"POLYGON ({ring(top, left, bottom, right)})"


def points(grid=GRID):
    return [(point(row, column, grid), value) for row, column, value in LABELLED]


def vector(rows, crs=CRS):
    """A layer in memory, from (WKT, value)."""
    wkbs = [wkt and bytes(ogr.CreateGeometryFromWkt(wkt).ExportToIsoWkb()) for wkt, _ in rows]
    return Vector("test", crs, [Feature(i, wkbs[i], value) for i, (_, value) in enumerate(rows)])


def write_image(path="image.tif", bands=BANDS, *, crs=CRS, grid=GRID, nodata=None, options=""):
    image = gdal_array.OpenArray(np.ascontiguousarray(bands))
    if grid:
        image.SetGeoTransform(grid)
    if crs:
        image.SetSpatialRef(reference(crs))
    gdal.Translate(
        str(path), image, options=options + f" -a_nodata {nodata}" * (nodata is not None)
    )
    return os.path.abspath(path)


def write_vector(path, rows, *, crs=CRS, layer="labels"):
    """(WKT, value) as a file with the field `class`. An existing GeoPackage gains a layer."""
    driver = {".gpkg": "GPKG", ".shp": "ESRI Shapefile", ".geojson": "GeoJSON"}[Path(path).suffix]
    exists = os.path.exists(path)
    store = ogr.Open(path, 1) if exists else ogr.GetDriverByName(driver).CreateDataSource(path)
    kind = ogr.CreateGeometryFromWkt(rows[0][0]).GetGeometryType()
    table = store.CreateLayer(layer, crs and reference(crs), kind)
    table.CreateField(
        ogr.FieldDefn("class", ogr.OFTString if isinstance(rows[0][1], str) else ogr.OFTInteger)
    )
    for wkt, value in rows:
        feature = ogr.Feature(table.GetLayerDefn())
        feature.SetGeometry(ogr.CreateGeometryFromWkt(wkt))
        feature["class"] = value
        table.CreateFeature(feature)
    return os.path.abspath(path)


def read_raster(path):
    return gdal.Open(str(path)).ReadAsArray()


def read_features(location):
    """Each feature's fields, with its vertices as `xy`."""
    path, _, layer = str(location).partition("|layername=")
    store = open_layers(path)
    return [
        {**row.items(), "xy": shape.GetPoints(2) if shape.GetDimension() < 2 else None}
        for row in store.GetLayer(layer or 0)
        for shape in [row.GetGeometryRef()]
    ]


def ground_km(a, b, crs):
    """The distance between near points on the ellipsoid, worked out apart from the product."""
    (west, south), (east, north) = (np.radians(moved(p, crs, "EPSG:4326")) for p in (a, b))
    latitude, squared_eccentricity = (south + north) / 2, 0.00669438
    w = 1 - squared_eccentricity * math.sin(latitude) ** 2
    across = math.remainder(east - west, math.tau) * math.cos(latitude) / w**0.5
    return 6378.137 * math.hypot(across, (north - south) * (1 - squared_eccentricity) / w**1.5)


def logging_to(lines):
    return Monitor(lines.append, lines.append)


def mapped(image=None, labels=None, field=None, **settings):
    """Run `make_map`, by default on the clean scene, and read back all that it gives."""
    log = []
    files = {name: f"{name}.tif" for name in ("classes", "entropy", "probabilities")}
    made = make_map(
        image or write_image("clean.tif"),
        labels or vector(points()),
        field,
        monitor=logging_to(log),
        **files,
        **settings,
    )
    rasters = {name: read_raster(file) for name, file in files.items()}
    names = [entry.name for entry in made.legend]
    return SimpleNamespace(**vars(made), **rasters, names=names, log="\n".join(log))


def assert_same_map(one, other, tolerance=2e-3):
    np.testing.assert_allclose(one.probabilities, other.probabilities, atol=tolerance)


def files_here():
    """Every file below the working folder with its content, and every folder."""
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

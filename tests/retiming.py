"""Travels a written route again, from the files alone, with none of the product's code.

All layers share one projected CRS in metres.
"""

from itertools import groupby

import numpy as np
from osgeo import gdal, ogr
from scipy.interpolate import RegularGridInterpolator
from support import ground_km, read_features

# As in docs/travel.md. Lines without a type are driven at 40 km/h.
KMH = {"motorway": 90, "trunk": 70, "primary": 55, "secondary": 50, "tertiary": 40, None: 40}
KMH |= {"unclassified": 30, "road": 25, "residential": 25, "service": 15, "track": 12}
KMH |= {"living_street": 8} | {f"{kind}_link": 0.6 * speed for kind, speed in KMH.items()}


def _shapes(path):
    store = ogr.Open(str(path))
    return [(row.items(), row.GetGeometryRef().Clone()) for row in store.GetLayer()]


def _line(xy):
    line = ogr.Geometry(ogr.wkbLineString)
    for point in xy:
        line.AddPoint_2D(*point)
    return line


class Country:
    def __init__(self, roads=None, dem=None, barriers=None, speed=4):
        self.speed, self.heights = speed, None
        self.barriers = [shape for _, shape in _shapes(barriers)] if barriers else []
        self.lanes = np.array([*self._lanes(roads)] if roads else []).reshape(-1, 6)
        self.bridges = ogr.Geometry(ogr.wkbMultiLineString)
        for tags, line in _shapes(roads) if roads else ():
            if tags.get("bridge") or tags.get("tunnel"):
                self.bridges.AddGeometry(line)
        self.bridges = self.bridges.Buffer(0.05, 2)
        if dem:
            raster = gdal.Open(str(dem))
            west, width, _, north, _, height = raster.GetGeoTransform()
            values = raster.ReadAsArray().astype(float)
            values[values == raster.GetRasterBand(1).GetNoDataValue()] = np.nan
            x = west + width * (np.arange(raster.RasterXSize) + 0.5)
            y = north + height * (np.arange(raster.RasterYSize) + 0.5)
            self.heights = RegularGridInterpolator((x, y[::-1]), values[::-1].T, bounds_error=False)

    def _lanes(self, roads):
        """(x, y, x, y, km/h, may park) for each direction in which a car may take a segment."""
        for tags, line in _shapes(roads):
            kind, oneway = tags.get("highway"), tags.get("oneway")
            if kind not in KMH or (tags.get("access") or "").startswith(("no", "private")):
                continue
            speed = min(map(float, str(tags.get("maxspeed") or KMH[kind]).split(";")))
            may_park = not (tags.get("bridge") or tags.get("tunnel") or kind == "motorway")
            is_implied = not oneway and (tags.get("junction") == "roundabout" or kind == "motorway")
            points = line.GetPoints(2)
            for a, b in zip(points, points[1:]):
                if oneway != "-1":
                    yield (*a, *b, speed, may_park)
                if oneway != "yes" and not is_implied:
                    yield (*b, *a, speed, may_park)

    def _under(self, lanes, point):
        """How far along each lane a point is; NaN if it is off it."""
        steps = lanes[:, 2:4] - lanes[:, :2]
        shares = ((point - lanes[:, :2]) * steps).sum(1) / ((steps**2).sum(1) + 1e-12)
        gaps = np.linalg.norm(lanes[:, :2] + shares.clip(0, 1)[:, None] * steps - point, axis=1)
        return np.where(gaps < 0.05, shares, np.nan)

    def _lanes_near(self, xy):
        ends = self.lanes[:, :4].reshape(-1, 2, 2)
        return self.lanes[((ends.max(1) > xy.min(0) - 1) & (ends.min(1) < xy.max(0) + 1)).all(1)]

    def drive(self, xy):
        lanes, minutes = self._lanes_near(xy), 0
        for a, b in zip(xy, xy[1:]):
            speeds = lanes[self._under(lanes, a) <= self._under(lanes, b), 4]
            metres = np.linalg.norm(b - a)
            assert len(speeds) or metres < 2.01, f"no car may go from {a} to {b}"
            minutes += 0.06 * metres / max(speeds, default=25)
        for place in xy[[0, -1]]:
            assert lanes[~np.isnan(self._under(lanes, place)), 5].any(), f"no parking at {place}"
        return minutes

    def walk(self, xy):
        minutes = 0
        for a, b in zip(xy, xy[1:]):
            metres = np.linalg.norm(b - a)
            if metres and self.bridges.Contains(_line([a, b])):
                minutes += 0.06 * metres / self.speed
            elif metres:
                assert not any(_line([a, b]).Intersects(shape) for shape in self.barriers), (a, b)
                points = np.linspace(a, b, int(metres / 3) + 2)
                run = metres / (len(points) - 1)
                heights = self.heights(points) if self.heights else np.zeros(len(points))
                tobler = np.exp(-3.5 * np.abs(np.nan_to_num(np.diff(heights) / run) + 0.05))
                minutes += (0.06 * run / (self.speed * tobler / np.exp(-3.5 * 0.05))).sum()
        return minutes

    def hours(self, stops_file, route_file, crs, home, end=None, label_time=10):
        """Each tour's hours, having checked that it can be travelled as it is written."""
        scale = ground_km(home, (home[0] + 1000, home[1]), crs)  # true metres in one of the map's
        stops, hours = read_features(stops_file), []
        for tour, legs in groupby(read_features(route_file), lambda leg: (leg["day"], leg["crew"])):
            ahead = [stop for stop in stops if (stop["day"], stop["crew"]) == tour]
            here, car, clock = np.array(home), None, 0
            for leg in legs:
                xy = np.array(leg["xy"])
                np.testing.assert_allclose(xy[0], here, rtol=0, atol=0.02)
                if leg["mode"] == "drive":
                    assert car is None or np.linalg.norm(xy[0] - car) < 0.02, "the car is elsewhere"
                    car = xy[-1]
                minutes = scale * (self.drive if leg["mode"] == "drive" else self.walk)(xy)
                np.testing.assert_allclose(leg["minutes"], minutes, rtol=0.03, atol=0.15)
                here, clock = xy[-1], clock + minutes
                if ahead and np.linalg.norm(here - ahead[0]["xy"][0]) < 0.02:
                    np.testing.assert_allclose(ahead.pop(0)["arrive_min"], clock, 0.01, 0.2)
                    clock += label_time
            assert not ahead
            np.testing.assert_allclose(here, end or home, rtol=0, atol=0.02)
            hours.append(clock / 60)
        return hours

"""Line charts and route maps, as SVG."""

from __future__ import annotations

import base64
import math
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from osgeo import gdal, gdal_array

from .failures import checked
from .image import DAMAGED, Image
from .markup import Markup, tag

# Okabe and Ito's colours, which can be told apart without colour vision.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
WIDTH, HEIGHT, LEFT, TOP, BOTTOM, LEGEND_ROW = 490, 320, 46, 30, 44, 18
PICTURE_SIDE = 480


class Curve(NamedTuple):
    name: str
    x: np.ndarray
    y: np.ndarray
    interval: np.ndarray  # half its width; NaN for none


class _Axes(NamedTuple):
    x_ticks: np.ndarray
    y_ticks: np.ndarray

    def across(self, x: np.ndarray) -> np.ndarray:
        return np.interp(x, self.x_ticks[[0, -1]], (LEFT, WIDTH - 16))

    def down(self, y: np.ndarray) -> np.ndarray:
        return np.interp(y, self.y_ticks[[0, -1]], (HEIGHT - BOTTOM, TOP))

    def drawn(self, title: str, x_title: str) -> list[Markup]:
        parts = [
            tag("text", title, x=LEFT, y=16, font_weight="bold"),
            tag("text", x_title, x=(LEFT + WIDTH) / 2, y=HEIGHT - 10, text_anchor="middle"),
        ]
        for tick, x in zip(self.x_ticks, self.across(self.x_ticks).round(1)):
            parts.append(
                tag("text", f"{tick:g}", x=x, y=HEIGHT - BOTTOM + 16, text_anchor="middle")
            )
        for tick, y in zip(self.y_ticks, self.down(self.y_ticks).round(1)):
            parts.append(tag("path", d=f"M{LEFT} {y}H{WIDTH - 16}", stroke="#dde1e7"))
            parts.append(tag("text", f"{tick:g}", x=LEFT - 6, y=y + 4, text_anchor="end"))
        return parts


def histogram(title: str, x_title: str, edges: np.ndarray, heights: np.ndarray) -> Markup:
    axes = _Axes(_ticks(edges[0], edges[-1]), _ticks(0, heights.max()))
    outline = _points(axes.across(edges.repeat(2)), axes.down(np.pad(heights.repeat(2), 1)))
    bars = tag("polygon", points=outline, fill=COLOURS[0], opacity=0.8)
    return svg(WIDTH, HEIGHT, *axes.drawn(title, x_title), bars)


def line_chart(title: str, x_title: str, curves: Sequence[Curve]) -> Markup:
    """Curves with their intervals as bands, over a legend."""
    bands = [curve.y + np.outer([-1, 1], np.nan_to_num(curve.interval)) for curve in curves]
    lowest, highest = min(band.min() for band in bands), max(band.max() for band in bands)
    is_signed = any(curve.y.min() < 0 for curve in curves)
    axes = _Axes(
        _ticks(0, max(curve.x.max() for curve in curves)),
        _ticks(lowest if is_signed else max(lowest, 0), highest),
    )
    parts, across, down = axes.drawn(title, x_title), axes.across, axes.down
    for index, (curve, (low, high), colour) in enumerate(zip(curves, bands, cycle(COLOURS))):
        x = across(curve.x)
        pen = {"stroke": colour, "stroke_dasharray": f"6 {3 * (index // len(COLOURS))}"}
        outline = _points(np.append(x, x[::-1]), down(np.append(low, high[::-1])))
        row, column = divmod(index, 2)
        left, y = LEFT + column * 220, HEIGHT + row * LEGEND_ROW + 8
        parts += [
            tag("polygon", points=outline, fill=colour, opacity=0.15),
            tag("polyline", points=_points(x, down(curve.y)), fill="none", stroke_width=2, **pen),
            tag("path", d=f"M{left} {y}h20", stroke_width=3, **pen),
            tag("text", curve.name, x=left + 26, y=y + 4),
        ]
    return svg(WIDTH, HEIGHT + math.ceil(len(curves) / 2) * LEGEND_ROW + 4, *parts)


def _ticks(low: float, high: float) -> np.ndarray:
    """Round numbers that span a range.

    >>> _ticks(12, 47).tolist()
    [10.0, 20.0, 30.0, 40.0, 50.0]
    """
    rough = max(high - low, 0.1) / 6
    step = next(
        s for s in 10.0 ** math.floor(math.log10(rough)) * np.array([1, 2, 5, 10]) if s >= rough
    )
    first = math.floor(low / step)
    return step * np.arange(first, max(math.ceil(high / step), first + 1) + 1)


class Backdrop:
    """A small, pale picture of an image, to draw routes over."""

    def __init__(self, image: Image) -> None:
        grid = image.grid
        self._scale = PICTURE_SIDE / max(grid.width, grid.height)
        self._size = [max(round(side * self._scale), 1) for side in (grid.width, grid.height)]
        with checked(f"The image {image.name!r} cannot be read", DAMAGED):
            dataset = gdal.Open(image.path)
            band = dataset.GetRasterBand(image.bands[len(image.bands) // 2].number)
            values, shown = (
                layer.ReadAsArray(buf_xsize=self._size[0], buf_ysize=self._size[1])
                for layer in (band, band.GetMaskBand())
            )
        shown = (shown > 0) & np.isfinite(values)
        grey = np.full(values.shape, 250, np.uint8)
        if shown.any():
            grey[shown] = np.interp(values[shown], np.percentile(values[shown], (2, 98)), (90, 240))
        with TemporaryDirectory() as folder:
            file = Path(folder, "picture.png")
            gdal.Translate(str(file), gdal_array.OpenArray(grey))
            self._link = "data:image/png;base64," + base64.b64encode(file.read_bytes()).decode()

    def with_routes(self, routes: Sequence[np.ndarray]) -> Markup:
        """Each route is (n, 2) positions on the grid, from home to home, in a colour of its own."""
        parts = [tag("image", href=self._link, width=self._size[0], height=self._size[1])]
        for route, colour in reversed(list(zip(routes, cycle(COLOURS)))):
            x, y = (route * self._scale).round(1).T
            parts.append(
                tag("polyline", points=_points(x, y), fill="none", stroke=colour, stroke_width=1.6)
            )
            parts += [tag("circle", cx=a, cy=b, r=2.6, fill=colour) for a, b in zip(x, y)]
            parts.append(tag("circle", cx=x[0], cy=y[0], r=5, fill="white", stroke="black"))
        return svg(self._size[0], self._size[1], *parts)


def svg(width: int, height: int, /, *parts: Markup) -> Markup:
    frame = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    text = {"font_family": "sans-serif", "font_size": 12}
    paper = tag("rect", width=width, height=height, fill="white")
    return tag("svg", paper, *parts, xmlns="http://www.w3.org/2000/svg", **frame, **text)


def _points(x: np.ndarray, y: np.ndarray) -> str:
    return " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x, y))

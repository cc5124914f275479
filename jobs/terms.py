"""What is known of every site before it is acquired: prices and side information."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from ..core.errors import TruthTrailError, listed, require_number
from ..core.progress import Monitor
from ..core.sensing.pool import Market, Terrain
from ..geodata.image import open_image
from ..geodata.outputs import Outputs
from ..geodata.sites import TileSites
from ..geodata.sources import ImageSource, LayerPath
from .tile_sites import field_names

MOST_SIDE_VALUES = 32


@dataclass(frozen=True)
class Terms:
    """The parameters for prices and side information, in lower case."""

    price_field: str | None = None
    order_field: str | None = None
    spending_limit: float | None = None
    side_fields: Sequence[str] | str | None = None
    side_image: ImageSource | None = None

    @property
    def fields(self) -> list[str | None]:
        return [self.price_field, self.order_field, *field_names(self.side_fields)]

    def terrain(self, sites: TileSites, outputs: Outputs, monitor: Monitor) -> Terrain:
        side = [sites.spread(sites.numbers(f), np.nan) for f in field_names(self.side_fields)]
        if self.side_image is not None:
            side += _pixels_under(sites, self.side_image, outputs, monitor)
        if len(side) > MOST_SIDE_VALUES:
            raise _too_much_side_data(len(side))
        return Terrain.of(sites.centres * sites.unit, np.reshape(side, (len(side), len(sites))))

    def market(self, sites: TileSites) -> Market:
        if not self.price_field:
            if self.order_field or self.spending_limit is not None:
                raise TruthTrailError(
                    "ORDER_FIELD and SPENDING_LIMIT need prices. Give PRICE_FIELD."
                )
            return Market.free(len(sites))
        limit = np.inf
        if self.spending_limit is not None:
            require_number("SPENDING_LIMIT", limit := self.spending_limit, 0)
        orders = _orders(sites, self.order_field)
        asked = sites.spread(sites.numbers(self.price_field), np.nan)
        prices = np.full(orders.max() + 1, np.nan)
        prices[orders[asked >= 0]] = asked[asked >= 0]
        for is_wrong, problem in (
            (asked < 0, "is below 0"),
            (np.isnan(prices[orders]), "is empty"),
            ((asked >= 0) & (asked != prices[orders]), "differs from others of the same order"),
        ):
            if is_wrong.any():
                raise TruthTrailError(
                    f"{sites.title}: {self.price_field!r} {problem} in the features "
                    f"{listed(sites.ids[is_wrong][:1000].tolist())}. Give each site the price of "
                    "its whole order, or 0 if it is free."
                )
        return Market(orders, prices, limit)


def _orders(sites: TileSites, field: str | None) -> np.ndarray:
    """Numbers from 0. A site without an order is one of its own."""
    orders = np.arange(len(sites))
    if field:
        rows, names = sites.filled(field)
        if names.dtype == object:
            names = np.array([" ".join(str(name).casefold().split()) for name in names])
        orders[rows] = len(sites) + np.unique(names, return_inverse=True)[1]
    return np.unique(orders, return_inverse=True)[1]


def _pixels_under(
    sites: TileSites, source: ImageSource, outputs: Outputs, monitor: Monitor
) -> list[np.ndarray]:
    """Each band at the sites' centres; NaN off the image."""
    with closing(open_image(source, monitor)) as image:
        outputs.protect("SIDE_IMAGE", map(LayerPath, image.files))
        if len(image.bands) > MOST_SIDE_VALUES:
            raise _too_much_side_data(len(image.bands))
        grid = image.grid
        pixels = grid.pixels_at(grid.positions(grid.frame.adopt(sites.places.centres, sites.crs)))
        inside = np.flatnonzero(pixels >= 0)
        if not len(inside):
            raise TruthTrailError(f"SIDE_IMAGE {image.name!r} covers no site. Check both CRSs.")
        values = np.full((len(image.bands), len(sites)), np.nan, np.float32)
        for indices, window, rows, columns in grid.gather(pixels[inside], 512):
            monitor.advance(0)
            block = image.read(window).values
            values[:, inside[indices]] = block[:, rows - window.top, columns - window.left]
    return list(values)


def _too_much_side_data(count: int) -> TruthTrailError:
    return TruthTrailError(
        f"SIDE_FIELDS and SIDE_IMAGE give {count} values, and the limit is {MOST_SIDE_VALUES}. "
        "Choose the most telling."
    )

"""The parameters that the algorithms for tiles share."""

from __future__ import annotations

from qgis.core import QgsProcessingParameterDefinition as Parameter
from qgis.core import (
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterRasterLayer,
)

from ..core import options
from .parameters import (
    POINTS,
    POLYGONS,
    advanced,
    amount,
    field,
    helped,
    source,
    text,
    whole_number,
)

CANCELLED = "Cancelled. No output was written. The campaign keeps any tiles that were finished."


def sites(optional: bool) -> Parameter:
    return helped(
        source("SITES", "Sites", [POINTS, POLYGONS], optional),
        "Tiles, parcels or points." + " Without them, a grid of tiles is made." * optional,
    )


def grid_area() -> Parameter:
    return helped(source("AREA", "Area of the grid", [POLYGONS]), "By default, all of the source.")


def feature_fields() -> Parameter:
    return helped(
        _fields("FEATURE_FIELDS", "Feature fields"),
        "Numeric fields, or one binary field of float32. They are empty until a site is acquired.",
    )


def round_sizes() -> list[Parameter]:
    return [
        helped(whole_number("BATCH", "Sites to label", 1), "In a round."),
        helped(
            whole_number("TILES", "Sites to acquire", None),
            "In a round. If not set, it is twice the sites to label.",
        ),
        advanced(
            whole_number("START", "Sites in the starting pool", options.START_TILES, 1),
            "They are acquired and labelled when nothing is labelled yet.",
        ),
    ]


def supply(folded: bool = False) -> list[Parameter]:
    """The source of features."""
    usual = advanced if folded else helped
    cloud = QgsProcessingParameterFile(
        "CLOUD", "Point cloud", optional=True, fileFilter="Point clouds (*.las *.laz *.LAS *.LAZ)"
    )
    return [
        usual(
            QgsProcessingParameterRasterLayer("IMAGE", "Image", None, True),
            "A file, or the address of a cloud-optimised GeoTIFF. A tile's features are the mean "
            "and deviation of each band, unless a network is given.",
        ),
        usual(
            text("NETWORK", "Network"),
            "An .onnx file, or a Hugging Face name such as timm/resnet18.a1_in1k. A tile's "
            "features are then its penultimate layer.",
        ),
        usual(cloud, "A LAS or LAZ file, or a folder of them, in place of an image."),
        usual(
            amount("TILE_SIZE", "Tile size in metres", None),
            "The side of a grid's tiles, or of the square around a site that is a point.",
        ),
        advanced(
            text("BANDS", "Bands"),
            "Their numbers, as in 4,3,2. For a network: red, green and blue.",
        ),
        advanced(
            amount("WHITE", "Value of full brightness", None),
            "For a network, when the image is not 8-bit. About 3000 suits Sentinel-2.",
        ),
    ]


def terms() -> list[Parameter]:
    """What is known of a site before it is acquired."""
    return [
        advanced(
            field("PRICE_FIELD", "Price field", "SITES"),
            "What it costs to acquire a site, or its whole order.",
        ),
        advanced(
            field("ORDER_FIELD", "Order field", "SITES"),
            "Sites with the same value are bought together, and paid for once.",
        ),
        advanced(
            amount("SPENDING_LIMIT", "Spending limit", None),
            "For the whole campaign, including what is already acquired.",
        ),
        advanced(
            _fields("SIDE_FIELDS", "Fields known for free"),
            "Numbers that hint at a site's class before it is acquired, such as its height.",
        ),
        advanced(
            QgsProcessingParameterRasterLayer("SIDE_IMAGE", "Image known for free", None, True),
            "A coarse or old image, read at each site's centre.",
        ),
    ]


def _fields(name: str, title: str) -> Parameter:
    return QgsProcessingParameterField(
        name, title, None, "SITES", allowMultiple=True, optional=True
    )

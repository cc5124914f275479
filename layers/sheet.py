"""The printed sheet: for each day a map, and a table of its stops to fill in."""

from __future__ import annotations

import math
from pathlib import Path
from tempfile import TemporaryDirectory

from qgis.core import QgsCoordinateReferenceSystem, QgsMapRendererSequentialJob, QgsMapSettings
from qgis.PyQt.QtCore import QMarginsF, QRectF, QSize, QSizeF, Qt, QUrl
from qgis.PyQt.QtGui import (
    QColor,
    QFont,
    QImage,
    QPageLayout,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextDocument,
)

from ..geodata.campaign.classes import MIXED, UNREACHABLE, UNSURE
from ..geodata.handouts.handout import Handout, clock
from ..geodata.handouts.kit import write_kit_data
from ..geodata.markup import Markup, tag
from .field_map import extent_of, field_layers

DOTS_PER_INCH = 96  # of the layout; text and lines stay sharp
MAP_WIDTH, LOWEST_MAP, TALLEST_MAP = 680, 450, 820  # in those dots
MAP_SHARPNESS = 2  # pixels for each dot
HEADINGS = {
    "Stop": 7,
    "Arrive": 8,
    "Way there, km": 19,
    "Latitude": 11,
    "Longitude": 12,
}  # per cent


def write_sheet(handout: Handout, folder: Path) -> None:
    file = folder / f"{handout.name}.pdf"
    paper = QPdfWriter(str(file))
    paper.setResolution(DOTS_PER_INCH)
    paper.setTitle(handout.title)
    paper.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    paper.setPageMargins(
        QMarginsF(14, 14, 14, 20), QPageLayout.Unit.Millimeter
    )  # Letter is shorter
    document, parts = QTextDocument(), []
    document.documentLayout().setPaintDevice(paper)
    document.setDefaultFont(QFont("Sans Serif", 8))
    document.setDocumentMargin(0)
    for index, day in enumerate(handout.days()):
        document.addResource(
            QTextDocument.ResourceType.ImageResource, QUrl(f"map{index}"), _map(day)
        )
        parts += _pages(day, f"map{index}", is_first=not index)
    document.setHtml("".join(parts))
    document.setPageSize(QSizeF(paper.width(), paper.height()))
    document.print(paper)
    del paper
    if not file.read_bytes().rstrip().endswith(b"%%EOF"):  # Qt reports no failure to write
        raise RuntimeError("the PDF was cut short")


def _pages(day: Handout, picture: str, is_first: bool) -> list[Markup]:
    new_page = "page-break-before: always"
    classes = [f"{c.code} {c.name}" if c.name != str(c.code) else c.name for c in day.classes]
    answers = "; ".join([*classes, MIXED, UNSURE, UNREACHABLE])
    has_guess = "predicted" in day.stops.fields
    widths = HEADINGS | ({"Predicted": 12} if has_guess else {})
    widths |= dict.fromkeys(("Class", "Note"), (100 - sum(widths.values())) // 2)
    head = tag(
        "tr",
        *(
            tag("th", name, width=f"{w}%", align="left", bgcolor="#e8ebef")
            for name, w in widths.items()
        ),
    )
    rows = []
    for (((east, north),), stop), way in zip(day.in_degrees.stops.rows, _ways(day)):
        cells = [
            tag("b", stop["stop_id"]),
            stop["arrive"] or "",
            way,
            f"{north:.5f}",
            f"{east:.5f}",
        ]
        cells += [stop["predicted"] or ""] * has_guess + ["", ""]
        rows.append(tag("tr", *(tag("td", cell) for cell in cells)))
    rules = "border-collapse: collapse; border-style: solid; border-color: #7a8699"
    grid = {"border": 1, "cellspacing": 0, "cellpadding": 5, "style": rules}
    return [
        tag("h1", day.title, style="" if is_first else new_page),
        tag("p", _totals(day)),
        tag("p", tag("img", src=picture, width=MAP_WIDTH)),
        tag("h3", day.title, style=new_page),
        tag("p", f"Name: {'_' * 40} Date: {'_' * 20} Set out at: {'_' * 12}"),
        tag("p", tag("b", "Write one of: "), answers, ". Positions are in WGS 84."),
        tag("table", tag("thead", head), *rows, width="100%", **grid),
    ]


def _totals(day: Handout) -> str:
    count, legs = f"{len(day.stops.rows):,} stops", day.route
    if not legs.rows:
        return f"{count}, with no route."
    travel = clock(sum(legs.column("minutes")))
    return (
        f"{count}, {sum(legs.column('km')):,.1f} km, and {travel} hours of travel. Times of "
        "arrival are in hours and minutes after setting out."
    )


def _ways(day: Handout) -> list[str]:
    """For each stop, the legs that lead to it."""
    legs, ways = iter(day.route.rows), []
    for (stop,), _ in day.stops.rows:
        km: dict[str, float] = {}
        for vertices, leg in legs:
            km[leg["mode"]] = km.get(leg["mode"], 0) + leg["km"]
            if math.dist(vertices[-1], stop) * day.metres_in_unit < 0.01:
                break
        ways.append(", ".join(f"{mode} {length:.1f}" for mode, length in km.items()))
    return [way.removeprefix("direct ") for way in ways]


def _map(day: Handout) -> QImage:
    settings, extent = QgsMapSettings(), extent_of(day)
    height = min(max(round(MAP_WIDTH * extent.height() / extent.width()), LOWEST_MAP), TALLEST_MAP)
    settings.setDestinationCrs(QgsCoordinateReferenceSystem.fromWkt(day.stops.crs))
    settings.setOutputSize(QSize(MAP_WIDTH, height) * MAP_SHARPNESS)
    settings.setOutputDpi(DOTS_PER_INCH * MAP_SHARPNESS)
    settings.setBackgroundColor(QColor("white"))
    settings.setExtent(extent)
    with TemporaryDirectory() as scratch:
        layers = field_layers(write_kit_data(day, Path(scratch), 2048))
        for layer in layers:
            if layer.name() == "Image":
                layer.renderer().setOpacity(0.6)  # it saves ink, and lets the route stand out
        settings.setLayers(layers)
        job = QgsMapRendererSequentialJob(settings)
        job.start()
        job.waitForFinished()
        picture = job.renderedImage()
        del job, layers, layer  # which hold the files open
    return _with_scale(picture, settings.mapUnitsPerPixel() * day.metres_in_unit)


def _with_scale(plain: QImage, metres_per_pixel: float) -> QImage:
    """In a frame, over a bar of a round length. On the map, the bar could hide a stop."""
    picture = plain.copy(0, 0, plain.width(), plain.height() + 60)
    most = metres_per_pixel * picture.width() / 5
    power = 10 ** math.floor(math.log10(most))
    metres = max(power * step for step in (1, 2, 5) if power * step <= most)
    box = QRectF(0, plain.height(), metres / metres_per_pixel, 60)
    font, painter = QFont("Sans Serif"), QPainter(picture)
    font.setPixelSize(22)
    painter.setFont(font)
    painter.fillRect(0, plain.height(), plain.width(), 60, QColor("white"))
    painter.fillRect(box.adjusted(0, 42, 0, -10), QColor("black"))
    text = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
    painter.drawText(box.adjusted(0, 0, 0, -18), Qt.AlignmentFlag.AlignCenter, text)
    painter.drawRect(plain.rect().adjusted(0, 0, -1, -1))
    painter.end()
    return picture

"""The formats of `export` that need QGIS."""

from __future__ import annotations

from ..geodata.handouts.handout import Format
from .kit import write_kit
from .sheet import write_sheet

FORMATS = {"qfield": Format(".qgs", write_kit), "pdf": Format(".pdf", write_sheet)}

"""Parameter values as a job takes them. Layers are read as QGIS shows them, not as stored."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    NULL,
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsRasterDataProvider,
)

from ..core.errors import TruthTrailError
from ..core.progress import Monitor
from ..geodata.sources import Feature, LayerPath, Raster, Vector, no_such_field


@dataclass(frozen=True)
class Arguments:
    algorithm: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    context: QgsProcessingContext
    monitor: Monitor

    def learning(self) -> dict[str, Any]:
        field = self.algorithm.parameterAsString(*self._of("CLASS_FIELD"))
        return {
            "image": self.raster("IMAGE"),
            "labels": self.vector("LABELS", field),
            "area": self.vector("AREA"),
            "model": self.choice("MODEL"),
            "context": self.choice("CONTEXT"),
            "reduction": self.choice("REDUCTION"),
            "seed": self.algorithm.parameterAsInt(*self._of("SEED")),
            "compress": self.algorithm.parameterAsBoolean(*self._of("COMPRESS")),
            "monitor": self.monitor,
        }

    def travel(self) -> dict[str, Any]:
        home = self.algorithm.parameterAsPoint(*self._of("HOME"))
        amounts = ("BUDGET", "LABEL_TIME", "SPEED")
        return {
            "home": (home.x(), home.y()),
            "home_crs": _wkt(self.algorithm.parameterAsPointCrs(*self._of("HOME"))),
            **{name.lower(): self.algorithm.parameterAsDouble(*self._of(name)) for name in amounts},
        }

    def choice(self, name: str) -> str:
        return self.algorithm.parameterAsEnumString(*self._of(name))

    def raster(self, name: str) -> Raster:
        """The layer's file, with the CRS and nodata that the project gives it."""
        layer = self.algorithm.parameterAsRasterLayer(*self._of(name))
        if layer is None:
            raise TruthTrailError(self.algorithm.invalidRasterError(self.parameters, name))
        if layer.providerType() != "gdal":
            raise TruthTrailError(
                f"{name} {layer.name()!r} comes from the {layer.providerType()} provider, and "
                "has no band values on disk. Choose an image file, such as a GeoTIFF."
            )
        provider = layer.dataProvider()
        nodata = {band: _nodata(provider, band) for band in range(1, layer.bandCount() + 1)}
        return Raster(layer.source(), _wkt(layer.crs()), nodata)

    def vector(self, name: str, field: str | None = None) -> Vector | None:
        """The features as they are now: filtered, selected, and with unsaved edits."""
        source = self.algorithm.parameterAsSource(*self._of(name))
        if source is None:
            if self.parameters.get(name):
                raise TruthTrailError(self.algorithm.invalidSourceError(self.parameters, name))
            return None
        columns = [] if field is None else [source.fields().lookupField(field)]
        if -1 in columns:
            raise no_such_field(
                f"{name} {source.sourceName()!r}", field or "", source.fields().names()
            )
        request = QgsFeatureRequest().setSubsetOfAttributes(columns)
        even_invalid = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
        features = []
        for feature in source.getFeatures(request, even_invalid):
            self.monitor.advance(0)
            values = [None if feature[column] == NULL else feature[column] for column in columns]
            features.append(Feature(feature.id(), bytes(feature.geometry().asWkb()), *values))
        return Vector(source.sourceName(), _wkt(source.sourceCrs()), features, self._origin(name))

    def _origin(self, name: str) -> LayerPath | None:
        """The file that a vector parameter's layer is stored in, if any."""
        value = self.parameters[name]
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            text, _ = value.source.valueAsString(self.context.expressionContext())
            layer = QgsProcessingUtils.mapLayerFromString(text, self.context)
        else:
            layer = self.algorithm.parameterAsVectorLayer(*self._of(name))
        parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
        return (
            LayerPath(parts["path"], parts.get("layerName") or None) if parts.get("path") else None
        )

    def _of(self, name: str) -> tuple[dict[str, Any], str, QgsProcessingContext]:
        return self.parameters, name, self.context


def _wkt(crs: QgsCoordinateReferenceSystem) -> str:
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED) if crs.isValid() else ""


def _nodata(provider: QgsRasterDataProvider, band: int) -> list[tuple[float, float]]:
    """A band's nodata ranges, as stored values. QGIS holds the user's own after scaling."""
    scale, offset = provider.bandScale(band), provider.bandOffset(band)
    ranges = []
    for span in provider.userNoDataValues(band):
        ends = [
            -math.inf if math.isnan(span.min()) else span.min(),
            math.inf if math.isnan(span.max()) else span.max(),
        ]
        low, high = sorted((end - offset) / scale for end in ends)
        ranges.append((low, high))
    if provider.sourceHasNoDataValue(band) and provider.useSourceNoDataValue(band):
        ranges.append((provider.sourceNoDataValue(band),) * 2)
    return ranges

"""Parameter values as a job takes them. Layers are read as QGIS shows them, not as stored."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from qgis.core import (
    NULL,
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterNumber,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsRasterDataProvider,
)

from ..core.errors import TruthTrailError
from ..core.progress import Monitor
from ..geodata.sources import (
    ALL_FIELDS,
    Feature,
    LayerPath,
    Raster,
    StoredVector,
    Vector,
    no_such_field,
)
from .values import from_qgis, python_type

if TYPE_CHECKING:
    from .base import Algorithm

SHAPES_ONLY = ("AREA", "BARRIERS", "TO_ACQUIRE", "PLACES")


@dataclass(frozen=True)
class Arguments:
    algorithm: Algorithm
    parameters: dict[str, Any]
    context: QgsProcessingContext
    monitor: Monitor

    def all(self) -> dict[str, Any]:
        """Every input that has a value, by its name in lower case, and the monitor."""
        values: dict[str, Any] = {"monitor": self.monitor}
        for definition in self.algorithm.parameterDefinitions():
            name = definition.name()
            given = self.parameters.get(name)
            is_blank = given is None or given == NULL or given in ("", [])
            if not definition.isDestination() and not (is_blank and _is_optional(definition)):
                values.update(self._read(name, definition))
        return values

    def _read(self, name: str, definition: QgsProcessingParameterDefinition) -> dict[str, Any]:
        algorithm, of, key = self.algorithm, self._of(name), name.lower()
        kind = definition.type()
        if kind == "point":
            point = algorithm.parameterAsPoint(*of)
            return {
                key: (point.x(), point.y()),
                f"{key}_crs": _wkt(algorithm.parameterAsPointCrs(*of)),
            }
        if kind == "raster":
            return {key: self.raster(name)}
        if kind == "crs":
            return {key: _wkt(algorithm.parameterAsCrs(*of))}
        if name in algorithm.TYPED_TABLES and (file := self._typed_table(name)):
            return {key: file}
        if name == "LABELS" and algorithm.NAME in ("map", "plan"):
            return {key: self.vector(name, algorithm.parameterAsString(*self._of("CLASS_FIELD")))}
        if kind == "source" and name in algorithm.LARGE_LAYERS and (stored := self._stored(name)):
            return {key: stored}
        if kind == "source":
            return {key: self.vector(name, None if name in SHAPES_ONLY else ALL_FIELDS)}
        if kind == "number":
            _refuse_text(name, self.parameters.get(name))
            is_whole = definition.dataType() == QgsProcessingParameterNumber.Type.Integer
            return {
                key: (algorithm.parameterAsInt if is_whole else algorithm.parameterAsDouble)(*of)
            }
        if kind == "field" and definition.allowMultiple():
            given = self.parameters[name]
            return {key: given if isinstance(given, str) else algorithm.parameterAsFields(*of)}
        if kind == "boolean":
            return {key: algorithm.parameterAsBoolean(*of)}
        if kind == "enum" and definition.allowMultiple():
            given = self.parameters[name]
            return {key: given.split(",") if isinstance(given, str) else list(given)}
        return {key: algorithm.parameterAsString(*of)}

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

    def vector(self, name: str, field: str | None = None) -> Vector:
        """The features as they are now: filtered, selected, and with unsaved edits."""
        source = self.algorithm.parameterAsSource(*self._of(name))
        if source is None:
            raise TruthTrailError(self.algorithm.invalidSourceError(self.parameters, name))
        names = source.fields().names()
        columns = [] if field is None else [source.fields().lookupField(field)]
        if field == ALL_FIELDS:
            columns = list(range(len(names)))
        elif -1 in columns:
            raise no_such_field(f"{name} {source.sourceName()!r}", field or "", names)
        request = QgsFeatureRequest().setSubsetOfAttributes(columns)
        even_invalid = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
        features = []
        for feature in source.getFeatures(request, even_invalid):
            self.monitor.advance(0)
            row = feature.attributes()
            values = [from_qgis(row[i]) for i in columns]
            if field == ALL_FIELDS:
                values = [dict(zip(names, values))]
            features.append(Feature(feature.id(), bytes(feature.geometry().asWkb()), *values))
        kinds = {each.name(): python_type(each) for each in source.fields()}
        crs = _wkt(source.sourceCrs())
        return Vector(source.sourceName(), crs, features, self._origin(name), kinds)

    def _stored(self, name: str) -> StoredVector | None:
        """A GeoPackage layer that QGIS shows just as it is stored. GDAL reads it far faster."""
        from ..geodata.site_layer import READS_COLUMNS

        if isinstance(self.parameters[name], QgsProcessingFeatureSourceDefinition):
            return None
        layer = self.algorithm.parameterAsVectorLayer(*self._of(name))
        if not (READS_COLUMNS and layer is not None and layer.storageType() == "GPKG"):
            return None
        has_more_fields = layer.fields().names() != layer.dataProvider().fields().names()
        origin = self._origin(name)
        if (
            layer.isModified()
            or layer.subsetString()
            or has_more_fields
            or "|geometrytype" in layer.source()
        ):
            return None
        return StoredVector(str(origin), _wkt(layer.crs()))

    def _typed_table(self, name: str) -> str | None:
        """The file of a table that QGIS shows unchanged. It would misread title rows and commas."""
        from ..geodata.returns.sheets import TABLE_SUFFIXES

        if isinstance(self.parameters[name], QgsProcessingFeatureSourceDefinition):
            return None
        layer = self.algorithm.parameterAsVectorLayer(*self._of(name))
        if layer is None or layer.isModified() or layer.subsetString():
            return None
        if re.search("encoding=(?!utf-?8)", layer.source(), re.IGNORECASE):  # the user has set one
            return None
        origin = self._origin(name)
        suffixes = (".gpx",) if layer.isSpatial() else TABLE_SUFFIXES
        return str(origin) if origin and origin.path.lower().endswith(suffixes) else None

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


def _is_optional(definition: QgsProcessingParameterDefinition) -> bool:
    return bool(definition.flags() & QgsProcessingParameterDefinition.Flag.FlagOptional)


def _refuse_text(name: str, given: object) -> None:
    """QGIS checks no optional number, and would read "7,5" as 0."""
    try:
        float(given if isinstance(given, str) else 0)
    except ValueError:
        raise TruthTrailError(
            f"{name} is {given!r}. Give a plain number, with a point before any decimals."
        ) from None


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

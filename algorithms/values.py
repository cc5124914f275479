"""Attributes between QGIS's types and Python's. Dates travel as ISO text."""

from __future__ import annotations

import datetime

from qgis.core import QgsField
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, Qt, QTime, QVariant

ISO = Qt.DateFormat.ISODate
FIELD_TYPES = {
    int: QVariant.LongLong,
    float: QVariant.Double,
    str: QVariant.String,
    bool: QVariant.Bool,
    bytes: QVariant.ByteArray,
    datetime.date: QVariant.Date,
    datetime.datetime: QVariant.DateTime,
}


def python_type(field: QgsField) -> type:
    """Text, for a type that has no counterpart."""
    kinds = (kind for kind, own in FIELD_TYPES.items() if own == field.type())
    return next(kinds, int if field.isNumeric() else str)


def from_qgis(value: object) -> object:
    if isinstance(value, QVariant):  # NULL
        return None
    if isinstance(value, QByteArray):
        return bytes(value)
    if isinstance(value, (QDate, QDateTime, QTime)):
        return value.toString(ISO) or None
    return str(value) if isinstance(value, (dict, list)) else value


def to_qgis(value: object, kind: type) -> object:
    if isinstance(value, bytes):
        return QByteArray(value)
    if value is not None and issubclass(kind, datetime.date):
        moment = QDateTime.fromString(str(value).replace(" ", "T"), ISO)
        return moment.date() if kind is datetime.date else moment
    return value

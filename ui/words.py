"""The dock's texts, in the user's language if `i18n/` has it."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QLocale, QTranslator

CONTEXT = "TruthTrail"


def tr(text: str, **values: object) -> str:
    """Translate a literal, and then fill in its {fields}."""
    return QCoreApplication.translate(CONTEXT, text).format(**values)


def install_translation() -> QTranslator:
    """It holds until it is removed, or nothing refers to it."""
    translator, folder = QTranslator(), Path(__file__).parents[1] / "i18n"
    if translator.load(QLocale(QgsApplication.locale()), "truthtrail", "_", str(folder)):
        QCoreApplication.installTranslator(translator)
    return translator


def hours(minutes: float) -> str:
    whole, rest = divmod(round(minutes), 60)
    return tr("{hours} h {minutes:02} min", hours=whole, minutes=rest)

"""Cells as crews type them. One that cannot be read raises `Unreadable`."""

from __future__ import annotations

import datetime
import re
import unicodedata
from contextlib import suppress

from ..fields import BLANKS
from ..sheets import FORMULA_MARKS

NUMBER = r"\d+(?:[.,]\d*)?(?:e[+-]?\d+)?|[.,]\d+"
DEGREES = re.compile(
    rf"([nsew+-]?) ?({NUMBER}) ?(?:[°o:] ?)?(?:({NUMBER}) ?(?:['\u2032\u2019:] ?)?)?"
    rf"(?:({NUMBER}) ?(?:\"|''|\u2032\u2032|\u201d)? ?)?([nsew]?)"
)
CLOCK = re.compile(
    r"(?:^|[ t,]+)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]m)? ?(z|utc|[+-]\d\d(?::?\d\d)?)?$"
)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
SPREADSHEET_EPOCH = datetime.datetime(1899, 12, 30)


class Unreadable(ValueError):
    """Its text completes "the cell …"."""


def text_of(cell: object) -> str:
    """Trimmed, and without the apostrophe that keeps a spreadsheet from running it."""
    text = "" if cell is None else unicodedata.normalize("NFC", str(cell)).replace("\0", "").strip()
    if text.lower() in BLANKS:
        return ""
    return text[1:] if text[0] == "'" and text[1:].startswith(FORMULA_MARKS) else text


def stop_number(text: str) -> int:
    """
    >>> stop_number("T101"), stop_number("101.0"), stop_number("1,101"), stop_number("stop #101")
    (101, 101, 1101, 101)
    """
    found = re.fullmatch(
        r"(?:t|stop)? ?#? ?(\d{1,3}(?:[., ]\d{3})+|\d{1,15})([.,]0+)?", _plain(text)
    )
    if not found:
        raise Unreadable("is not the number of a stop")
    return int(re.sub(r"\D", "", found[1]))


def degrees(text: str, hemispheres: str) -> float:
    """A latitude, for the `hemispheres` "ns", or a longitude, for "ew".

    >>> degrees("35,75", "ns"), degrees("W 78 41.4", "ew"), degrees("35°45'36\\"S", "ns")
    (35.75, -78.69, -35.76)
    """
    found = DEGREES.fullmatch(_plain(text))
    sign = found[1] + found[5] if found else "?"
    if not found or sign not in ("", "+", "-", *hemispheres):
        raise Unreadable("is not in degrees, such as 35.7512 or 35°45'04\"")
    whole, minutes, seconds = (
        float((part or "0").replace(",", ".")) for part in found.groups()[1:4]
    )
    size = round(whole + minutes / 60 + seconds / 3600, 12)
    is_mixed = bool(found[3] and whole % 1) or bool(found[4] and minutes % 1)
    if is_mixed or max(minutes, seconds) >= 60 or size > (90 if hemispheres == "ns" else 360):
        raise Unreadable("is no place on Earth")
    return -size if sign in ("-", hemispheres[1]) else size


def coordinate(text: str) -> float:
    """An x or y, which may have its thousands marked.

    >>> coordinate("700,123.5"), coordinate("3.960.000"), coordinate("700 123,5")
    (700123.5, 3960000.0, 700123.5)
    """
    plain = re.sub("[ ']", "", _plain(text))
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", plain):
        raise Unreadable("may have decimals or thousands after its comma")
    found = re.fullmatch(r"([+-]?\d{1,3}([.,])\d{3}(?:\2\d{3})*)((?!\2)[.,]\d+)?", plain)
    if found and (found[3] or plain.count(found[2]) > 1):
        plain = found[1].replace(found[2], "") + (found[3] or "")
    if not re.fullmatch(f"[+-]?(?:{NUMBER})", plain):
        raise Unreadable("is not a number")
    return float(plain.replace(",", "."))


def metres(text: str) -> float:
    """
    >>> metres("± 4,5 m"), metres("10 ft")
    (4.5, 3.048)
    """
    found = re.fullmatch(rf"(?:±|\+/?-|~|<)? ?({NUMBER}) ?(m|ft|cm)?", _plain(text))
    if not found:
        raise Unreadable("is not in metres")
    return float(found[1].replace(",", ".")) * {"ft": 0.3048, "cm": 0.01}.get(found[2], 1)


def moment(text: str) -> str:
    """A date or a time of day or both, with any zone, in ISO 8601.

    >>> moment("2027/01/31 14:05:00+00"), moment("31.1.27 2:05 PM"), moment("Jan 31, 2027")
    ('2027-01-31T14:05:00+00:00', '2027-01-31T14:05:00', '2027-01-31')
    """
    plain = _plain(text)
    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", plain):  # days, as spreadsheets count them
        seconds = round(86400 * float(plain.replace(",", ".")))
        found = (SPREADSHEET_EPOCH + datetime.timedelta(seconds=seconds)).isoformat()
        return found.removesuffix("T00:00:00")
    clock = CLOCK.search(plain)
    if not clock:
        return _day(plain).isoformat()
    day = f"{_day(plain[: clock.start()])}T" if clock.start() else ""
    hour = int(clock[1]) % 12 + 12 * (clock[4] == "pm") if clock[4] else int(clock[1])
    zone = (clock[5] or "").replace("z", "+00").replace("utc", "+00").replace(":", "")
    zone = zone and f"{zone[:3]}:{zone[3:] or '00'}"
    return f"{day}{hour:02}:{clock[2]}:{clock[3] or '00'}{zone}"


def _day(text: str) -> datetime.date:
    """The one date that the text can mean. With dots, the day is always before the month."""
    numbers = re.findall(r"\d+", text)
    months = [str(i) for i, name in enumerate(MONTHS, 1) if name in text]
    if re.fullmatch(r"\d{8}", text):
        numbers = [text[:4], text[4:6], text[6:]]
    orders = (
        ["ymd"] if numbers and len(numbers[0]) == 4 else ["dmy", "mdy"][: 1 + ("." not in text)]
    )
    if len(months) == 1 and len(numbers) == 2:
        numbers, orders = [numbers[0], *months, numbers[1]], orders[:1]
    days = set()
    for order in orders if len(numbers) == 3 else ():
        year, month, day = (int(numbers[order.index(part)]) for part in "ymd")
        with suppress(ValueError, OverflowError):
            days.add(datetime.date(year + 2000 * (year < 100), month, day))
    if len(days) != 1:
        raise Unreadable("may have its day or its month first" if days else "is not a date")
    return days.pop()


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    return " ".join(text.replace("\N{EN DASH}", "-").lower().split())

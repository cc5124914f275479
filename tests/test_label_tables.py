"""Tables of labels, as people, Windows and spreadsheets save them."""

import shutil
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import ogr
from season_support import FILE, degrees, planned, recorded, started, stored
from support import centre

from truthtrail.geodata.returns import cells
from truthtrail.geodata.sheets import as_csv
from truthtrail.jobs import TruthTrailError

LATITUDE, LONGITUDE = degrees(centre(5, 5)).values()
CLEAN = (
    "stop_id,class,latitude,longitude,note\n101,forêt,,,café\n102,6,,,\n"
    f",developed,{LATITUDE},{LONGITUDE},\n"
)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "clean": CLEAN,
    "Windows": ("\ufeff" + CLEAN.replace("\n", "\r\n")),
    "old Mac": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": SEMICOLONS,
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "a separator line": "sep=;\n" + SEMICOLONS,
    "titles": "Day 1, class survey\nCrew:,Ana\n\n" + CLEAN,
    "blank rows and a total": CLEAN.replace("\n", "\n\n,,,,\n") + "Total,,,,\n",
    "headings twice": CLEAN + CLEAN.split("\n")[0],
    "other headings": CLEAN.replace(
        "stop_id,class,latitude,longitude", " Stop No.,Land cover,Lat (°),LON"
    ),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": "\n".join('"' + row.replace(",", '","') + '"' for row in CLEAN.split()),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "short rows": CLEAN.replace(",,,\n", "\n"),
    "numbers as a spreadsheet has them": CLEAN.replace("102,6", "102.0,6.0").replace("101", "T101"),
    "macOS accents": CLEAN.replace("ê", "e\u0302").replace("é", "e\u0301"),
    "hemispheres": CLEAN.replace(LONGITUDE, LONGITUDE[1:] + " W"),
    "a NUL": CLEAN.replace("forêt", "forêt\0"),
    "x and y": "stop;class;x;y;note\n101;forêt;;;café\n102;6\n;developed;700.165,0;3 959 835\n",
}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        started()
        planned()
    return folder


@pytest.fixture(autouse=True)
def campaign(template, in_scratch_folder):
    shutil.copytree(template, ".", dirs_exist_ok=True)


def saved(content, name="day.CSV"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def assert_as_clean(made):
    rows = [(row["stop_id"], row["class"], row["note"]) for row in stored()]
    assert rows == [(101, "forêt", "café"), (102, "water", None), (None, "developed", None)]
    assert stored()[-1]["xy"] == pytest.approx(centre(5, 5), abs=0.01)
    assert made.left == []


@pytest.mark.parametrize("form", SAME)
def test_a_table_reads_as_the_clean_one(form):
    assert_as_clean(recorded(saved(SAME[form])))


@pytest.mark.parametrize("driver", ["XLSX", "ODS"])
def test_a_workbook_reads_as_the_clean_table(driver):
    book = ogr.GetDriverByName(driver).CreateDataSource(f"day.{driver.lower()}")
    book.CreateLayer("Read me").CreateField(ogr.FieldDefn("Nothing here"))
    page = book.CreateLayer("Labels")
    for title in ("Day 1", "b", "c", "d", "e"):
        page.CreateField(ogr.FieldDefn(title))
    for line in CLEAN.split():
        row = ogr.Feature(page.GetLayerDefn())
        for index, cell in enumerate(line.split(",")):
            row.SetField(index, cell)
        page.CreateFeature(row)
    del page, book
    assert_as_clean(recorded(f"day.{driver.lower()}"))


def test_a_code_page_must_be_named():
    file = saved(SEMICOLONS.encode("cp1252"))
    with pytest.raises(TruthTrailError, match="not in Unicode.*ENCODING: cp1252"):
        recorded(file)
    assert_as_clean(recorded(file, encoding="cp1252"))


def test_a_column_of_any_name_can_hold_the_classes():
    assert_as_clean(recorded(saved(CLEAN.replace("class", "Nutzung")), "nutzung"))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("103,forest,35,75,-78,69,x", "more cells than headings"),
        ("103,#N/A,,,", "its class is '#N/A'"),
        ("103,ditto,,,", "write the class out"),
        ("1O3,forest,,,", "its stop_id '1O3' is not the number of a stop"),
        (",forest,35.7,,", "only one of its two coordinates"),
        (",forest,3574.5,-78.7,", "its latitude '3574.5' is no place on Earth"),
        (",forest,35.7,(78.7),", "is not in degrees"),
        (",forest,,,", "neither the number of a stop nor a position"),
    ],
)
def test_a_row_that_is_unclear_is_left_by_its_line_and_the_rest_are_taken(row, cause):
    made = recorded(saved(CLEAN + row))
    (left,) = made.left
    assert left.startswith("day.CSV, line 5: ")
    assert (cause in left, made.taken) == (True, 3)


def test_a_quote_that_swallows_rows_is_refused():
    with pytest.raises(TruthTrailError, match='a " on line 2 takes in the rows after it'):
        recorded(saved(CLEAN.replace("café", '"big tree')))
    assert not stored(file=FILE)


def test_a_comma_that_may_mark_thousands_is_not_guessed():
    with pytest.raises(cells.Unreadable, match="decimals or thousands"):
        cells.coordinate("700,165")


@given(st.floats(-179.9, 179.9), st.sampled_from(".,"))
def test_degrees_read_the_same_in_every_notation(value, mark):
    side, (minutes, seconds) = "EW"[value < 0], divmod(round(abs(value) * 3600, 3), 60)
    whole, minutes = divmod(int(minutes), 60)
    for text in (
        f"{value:.7f}",
        f"{abs(value):.7f}°{side}",
        f"{side} {whole} {minutes + seconds / 60:.6f}",
        f"{whole}°{minutes:02}'{seconds:06.3f}\"{side}",
    ):
        assert cells.degrees(text.replace(".", mark), "ew") == pytest.approx(value, abs=1e-6)


@given(st.datetimes(datetime(2000, 1, 1), datetime(2060, 1, 1)))
def test_a_date_is_read_rightly_or_not_at_all(time):
    for form in ("%Y-%m-%dT%H:%M:%S", "%d.%m.%y %H:%M:%S", "%d %b %Y %I:%M:%S %p", "%m/%d/%Y %X"):
        if "/" in form and time.month != time.day <= 12:
            with pytest.raises(cells.Unreadable, match="day or its month first"):
                cells.moment(time.strftime(form))
        else:
            assert cells.moment(time.strftime(form)) == time.isoformat(timespec="seconds")


@given(st.sampled_from("=+-@"), st.text("ab1(", min_size=1))
def test_text_that_was_kept_from_running_comes_back_as_it_was(mark, text):
    assert cells.text_of(as_csv([{"note": mark + text}]).split()[1]) == mark + text

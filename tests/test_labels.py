"""Labels as users bring them."""

import numpy as np
import pytest
from osgeo import gdal
from support import (
    CRS,
    HEIGHT,
    LABELLED,
    WIDTH,
    assert_same_map,
    box,
    centre,
    mapped,
    moved,
    point,
    points,
    ring,
    vector,
    write_vector,
)

from truthtrail.jobs import TruthTrailError

BOW_TIE = [(7.5, 7.5), (10.5, 9.5), (10.5, 7.5), (7.5, 9.5), (7.5, 7.5)]
CODES = sorted({value for _, _, value in LABELLED})


def recoded(code_for):
    return vector([(wkt, code_for(i, value)) for i, (wkt, value) in enumerate(points())])


def in_degrees(order=1):
    places = [(moved(centre(r, c), CRS, "EPSG:4326")[::order], value) for r, c, value in LABELLED]
    return [(f"POINT ({x} {y})", value) for (x, y), value in places]


@pytest.mark.parametrize("path", ["labels.gpkg", "labels.shp", "labels.geojson"])
def test_the_crs_the_format_and_the_order_do_not_matter(path):
    write_vector(path, in_degrees()[::-1], crs="EPSG:4326")
    assert_same_map(mapped(labels=path, field="CLASS"), mapped())


@pytest.mark.parametrize(
    "spellings",
    [("forêt {}", "FORÊT {} ", " Fore\u0302t\xa0 {}"), ("лес {}", "ЛЕС {}"), ("{}", "{}.0", " {}")],
)
def test_spellings_of_a_class_are_merged(spellings):
    result = mapped(labels=recoded(lambda i, value: spellings[i % len(spellings)].format(value)))
    assert "taken as one class" in result.log
    assert_same_map(result, mapped())


def test_the_names_of_text_classes_travel_with_the_raster():
    result = mapped(labels=recoded(lambda i, value: "<b>l'eau</b>" if value == 1 else "森林"))
    stored = gdal.Open("classes.tif")
    assert stored.GetRasterBand(1).GetMetadata() == {"CLASS_1": "<b>l'eau</b>", "CLASS_2": "森林"}
    assert set(np.unique(result.classes)) == {1, 2}


@pytest.mark.parametrize("codes", [(0, 255), (-5, 3), (300, 65535), (7, 70_000), (1, 2**40)])
def test_codes_are_kept_as_given(codes):
    result = mapped(labels=recoded(lambda i, value: codes[value > 1]))
    stored = gdal.Open("classes.tif")
    assert set(np.unique(result.classes)) == set(codes)
    assert stored.GetRasterBand(1).GetNoDataValue() not in codes


def test_unusable_labels_are_skipped_and_counted():
    extra = [(point(1, 1), None), (point(2, 9), " "), (None, 1), (point(-9, -9), 1)]
    result = mapped(labels=vector(points() + extra))
    for report in ("2 features with no class", "1 feature with no point", "1 feature outside"):
        assert report in result.log
    assert_same_map(result, mapped())


@pytest.mark.parametrize("labels", [vector(in_degrees(-1), "EPSG:4326"), vector(in_degrees())])
def test_labels_that_all_lie_outside_suggest_why(labels):
    with pytest.raises(TruthTrailError, match="wrong CRS, or for swapped x and y"):
        mapped(labels=labels)


def test_duplicates_count_once_and_a_conflict_is_reported():
    tie = [(point(1, 1), CODES[0]), (point(1, 1), CODES[1])]
    result = mapped(labels=vector(points() + points()[:9] + tie))
    assert "give different classes to the same 1 pixel" in result.log
    assert_same_map(result, mapped())


def xy(row, column):
    return "{} {}".format(*centre(row, column))


@pytest.mark.parametrize(
    ("wkt", "pixels"),
    [
        (f"MULTIPOLYGON (({ring(6, 7, 8, 9)}), ({ring(20, 7, 23, 9)}))", 10),
        (f"POLYGON ({ring(6, 7, 11, 12)}, {ring(7, 8, 10, 11)})", 16),
        (f"CURVEPOLYGON (CIRCULARSTRING ({xy(10, 8.8)}, {xy(10, 11.2)}, {xy(10, 8.8)}))", 5),
        (f"POLYGON (({', '.join(xy(*corner) for corner in BOW_TIE)}))", 4),
        (box(6.1, 7.1, 6.3, 7.3), 1),
        (f"MULTIPOINT ({xy(1, 1)}, {xy(9, 9)})", 2),
        (f"POINT ZM ({xy(1, 1)} 250 3)", 1),
        (point(HEIGHT - 0.5, WIDTH - 0.5), 1),
    ],
    ids=["parts", "hole", "curved", "bow tie", "tiny", "multipoint", "z and m", "corner"],
)
def test_every_kind_of_geometry_is_used(wkt, pixels):
    result = mapped(labels=vector([*points(), (wkt, 99)]))
    assert result.labelled_pixels == len(LABELLED) + pixels


def test_a_huge_polygon_does_not_drown_the_rest():
    rest = [(point(row, column), value) for row, column, value in LABELLED if row > 40]
    result = mapped(labels=vector([*rest, (box(-1000, -1000, 40, 1000), 99)]))
    assert result.labelled_pixels == len(rest) + 100
    assert np.mean(result.classes[50:] == 99) < 0.15


@pytest.mark.parametrize("model", ["gp", "forest"])
def test_neighbours_in_one_polygon_do_not_flatter_the_accuracy(model):
    guesses = np.random.default_rng(0).permutation(len(LABELLED)) % 4
    polygons = [
        (box(r, c, r + 4, c + 4), int(guess)) for (r, c, _), guess in zip(LABELLED, guesses)
    ]
    assert mapped(labels=vector(polygons), model=model).accuracy < 0.4


def test_one_label_of_each_class_gives_a_map_but_no_accuracy():
    result = mapped(labels=vector([(point(5, 5), "a"), (point(60, 70), "b")]))
    assert (result.classes[5, 5], result.classes[60, 70], result.accuracy) == (1, 2, None)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (vector([]), "two classes or more.* has none"),
        (vector([(point(5, 5), "oak"), (point(9, 9), "Oak")]), "has only one, 'Oak'"),
        (vector([(point(5, 5), n) for n in range(5000)]), "5,000 different classes.*limit is 250"),
        (vector([(f"LINESTRING ({xy(1, 1)}, {xy(5, 5)})", 1)]), "holds no points or polygons"),
        ("nowhere.gpkg", "'nowhere.gpkg' cannot be opened"),
    ],
)
def test_labels_that_cannot_make_a_map_are_refused(labels, message):
    with pytest.raises(TruthTrailError, match=message):
        mapped(labels=labels)


def test_a_wrong_field_or_an_unnamed_layer_gets_the_choices():
    write_vector("season.gpkg", points(), layer="june")
    with pytest.raises(TruthTrailError, match="no field 'cover'.*'class'"):
        mapped(labels="season.gpkg", field="cover")
    write_vector("season.gpkg", points()[:9], layer="july")
    with pytest.raises(TruthTrailError, match="has the layers .*'july'"):
        mapped(labels="season.gpkg", field="class")
    assert mapped(labels="season.gpkg|layername=july", field="class").labelled_pixels == 9

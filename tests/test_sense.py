"""One round of choosing tiles."""

import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from scipy.interpolate import RBFInterpolator
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from support import CRS, files_here, logging_to, moved, read_features, read_raster, write_image
from tile_support import FIELDS, NORTH, WEST, Plain, type_classes

from truthtrail.core import options
from truthtrail.core.sensing.metric import feature_scales
from truthtrail.core.sensing.spline import thin_plate
from truthtrail.jobs import Cancelled, Feature, Monitor, TruthTrailError, Vector, sense

every_strategy = pytest.mark.parametrize("strategy", options.SENSING_STRATEGIES)


def chosen(sites, fields=FIELDS, **settings):
    made = sense(sites, fields, "class", **settings)
    return made.to_label.ids, made.to_acquire.ids


def papers_reading(plain):
    """Equations 1 and 2 at the acquired sites, and the field that interpolates them."""
    labelled = plain.features[plain.is_labelled]
    standard = (plain.features[plain.is_acquired] - labelled.mean(axis=0)) / labelled.std(axis=0)
    model = LogisticRegression(max_iter=2000).fit(
        standard[plain.is_labelled[plain.is_acquired]], plain.truth[plain.is_labelled]
    )
    shares = softmax(standard @ model.coef_.T + model.intercept_, axis=1)
    entropies = -(shares * np.log(shares)).sum(axis=1)
    return entropies, RBFInterpolator(plain.places[plain.is_acquired], entropies)


@pytest.mark.parametrize("seed", range(3))
def test_sal_picks_what_the_papers_equations_pick(seed):
    plain, explored = Plain(seed=seed), set()
    for _ in range(8):
        entropies, field = papers_reading(plain)
        acquired, others = np.flatnonzero(plain.is_acquired), np.flatnonzero(~plain.is_acquired)
        equation_3 = acquired[np.where(plain.is_labelled[acquired], -1, entropies).argmax()]
        ranking = others[np.argsort(-field(plain.places[others]))].tolist()
        made = sense(plain.layer(), FIELDS, strategy="sal")
        best, random = made.to_acquire.ids
        assert (made.to_label.ids, best) == ([equation_3], ranking[0])
        explored.add(ranking[1:].index(random))
        plain.obey(made)
    assert np.ptp(list(explored)) > 100


def test_sals_raster_is_the_spline():
    plain = Plain()
    sense(plain.layer(), FIELDS, strategy="sal", entropy="entropy.tif")
    raster = gdal.Open("entropy.tif")
    cells = np.random.default_rng(0).integers(290, size=(50, 2))
    places = [gdal.ApplyGeoTransform(raster.GetGeoTransform(), *(cell + 0.5)) for cell in cells]
    expected = papers_reading(plain)[1](np.array(places) - (WEST, NORTH))
    np.testing.assert_allclose(raster.ReadAsArray()[cells[:, 1], cells[:, 0]], expected, atol=1e-3)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1), st.booleans())
def test_the_spline_passes_through_any_places(places, are_in_line):
    positions = np.array(places, float).T
    if are_in_line:
        positions[1] = 0.3 * positions[0] + 7
    values = np.random.default_rng(0).random(len(places))
    means = [values[(place == positions.T).all(axis=1)].mean() for place in positions.T]
    spline = thin_plate(positions, values)
    np.testing.assert_allclose(spline(positions), means, atol=1e-6)
    assert np.isfinite(spline(np.array([[9.0], [-4.0]]))).all()


@every_strategy
@pytest.mark.parametrize("layout", ["scattered", "in line", "doubled", "all in one place"])
@pytest.mark.parametrize(("acquired", "labelled"), [(0, 0), (4, 0), (3, 1), (9, 9), (30, 12)])
def test_every_strategy_gives_a_valid_round(strategy, layout, acquired, labelled):
    plain = Plain(60, acquired=acquired, labelled=labelled)
    plain.places = {
        "scattered": plain.places,
        "in line": plain.places[:, [0, 0]],
        "doubled": plain.places[:30].repeat(2, axis=0),
        "all in one place": 0 * plain.places,
    }[layout]
    settings = {"strategy": strategy, "batch": 2, "entropy": "entropy.tif", "predicted": True}
    to_label, to_acquire = chosen(plain.layer(), **settings)
    assert chosen(plain.layer(), **settings) == (to_label, to_acquire)
    assert not plain.is_acquired[to_acquire].any()
    assert not plain.is_labelled[to_label].any()
    if labelled:
        assert plain.is_acquired[to_label].all()
        assert (len(set(to_label)), len(set(to_acquire))) == (min(acquired - labelled, 2), 4)
        assert np.isfinite(read_raster("entropy.tif")).all()
    else:
        assert sorted(to_label) == sorted([*range(acquired), *to_acquire])
        assert len(set(to_label)) == 10


@pytest.mark.parametrize("model", [*options.MODELS, KNeighborsClassifier(3)], ids=str)
def test_any_model_predicts_every_site(model):
    plain = Plain(acquired=80, labelled=40)
    sense(plain.layer(), FIELDS, model=model, predicted="predicted.gpkg")
    rows = read_features("predicted.gpkg")
    predicted, basis = (np.array([row[name] for row in rows]) for name in ("predicted", "basis"))
    assert basis.tolist() == ["label"] * 40 + ["features"] * 40 + ["nearby"] * 220
    assert (predicted == plain.truth)[:40].all()
    assert (predicted == plain.truth)[40:80].mean() > 0.8
    assert (predicted == plain.truth)[80:].mean() > 0.8


def test_the_default_looks_between_sure_neighbours_that_differ():
    plain = Plain(2000, acquired=60, labelled=60)
    plain.truth = np.minimum(plain.truth, 2)
    plain.features = 9 * np.eye(3)[plain.truth]
    _, to_acquire = chosen(plain.layer(), tiles=8, entropy="entropy.tif")
    assert np.abs(plain.places[to_acquire[::2], 0] - 500).max() < 80
    field = read_raster("entropy.tif")
    assert field[:, 145:155].mean() > 0.55 > 0.2 > field[:, :60].mean()


def test_the_default_starts_all_over_the_area_and_not_at_its_rim():
    plain = Plain(2000, acquired=0, labelled=0)
    places = plain.places[chosen(plain.layer())[1]]
    gaps = np.linalg.norm(plain.places[:, None] - places, axis=2).min(axis=1)
    assert gaps.mean() < 140  # ten random sites leave about 180 m


def test_a_batch_is_not_spent_on_copies_of_one_tile():
    plain = Plain(acquired=100)
    (best,), _ = chosen(plain.layer())
    copies = [site for site in range(90, 100) if site != best]
    plain.features[copies], plain.places[copies] = plain.features[best], plain.places[best]
    assert len({best, *copies} & set(chosen(plain.layer(), batch=5)[0])) <= 2


def test_one_wild_tile_among_thousands_breaks_nothing():
    plain = Plain(3000, acquired=2500)
    plain.features[1001] = 1e7
    assert [len(sites) for sites in chosen(plain.layer(), entropy="entropy.tif")] == [1, 2]
    assert np.isfinite(read_raster("entropy.tif")).all()


def test_sites_with_a_label_are_acquired_first():
    plain = Plain()
    plain.is_labelled[[100, 200]] = True
    assert sorted(chosen(plain.layer())[1]) == [100, 200]


def test_units_crs_and_the_form_of_the_fields_change_nothing():
    plain = Plain()
    clean = chosen(plain.layer())
    blobs = [row.astype("<f4").tobytes() for row in plain.features[:40]] + [None] * 260
    assert chosen(plain.layer(blob=blobs), "BLOB") == clean
    typed = [f" {value:.6f}".replace(".", ",") for value in plain.features[:40, 0]] + ["NA"] * 260
    classes = [f"{value}.0" for value in plain.truth[:15]] + ["", "NA", " "] * 95
    assert chosen(plain.layer(a=typed, **{"class": classes}), "A; b,c") == clean
    in_degrees = [
        row._replace(
            wkb=struct.pack("<BI2d", 1, 1, *moved((WEST + x, NORTH + y), CRS, "EPSG:4326"))
        )
        for row, (x, y) in zip(plain.layer().features, plain.places)
    ]
    assert chosen(Vector("degrees", "EPSG:4326", in_degrees)) == clean
    plain.features = plain.features * (1e4, 1, 1e-3) + (5e4, 0, 0)
    assert chosen(plain.layer()) == clean


def test_counts_keep_their_own_scale_and_other_fields_are_standardised():
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.geomspace(0.1, 20, 32)[:, None], (32, 50)).astype(float)
    assert np.ptp(feature_scales(counts)[counts.any(axis=1)]) == 0
    for mixed in (counts[:8], counts - 1, np.vstack([counts, 1e4 * rng.random(50)])):
        np.testing.assert_allclose((mixed.std(axis=1) * feature_scales(mixed))[-5:], 1)


def test_gaps_constants_and_sites_without_a_place_are_passed_over():
    plain, log = Plain(), []
    a = [None if site % 7 == 0 or site >= 40 else plain.features[site, 0] for site in range(300)]
    rows = plain.layer(a=a, d=[5] * 40 + [None] * 260).features
    rows = [Feature(-1, None, {"a": 1.0, "class": 9}), *rows]
    made = sense(Vector("gaps", CRS, rows), [*FIELDS, "d"], predicted=True, monitor=logging_to(log))
    assert "skipped 1 feature with no point or polygon" in log[0]
    assert np.mean(made.predicted.column("predicted") == plain.truth) > 0.75


@every_strategy
@given(seed=st.integers(0, 99), limit=st.integers(0, 60), size=st.integers(1, 30))
def test_no_round_takes_the_spending_past_the_limit(strategy, seed, limit, size):
    plain, orders = Plain(90, seed, acquired=0, labelled=0), np.arange(90) // size
    prices = np.random.default_rng(seed).integers(0, 12, 90)[orders]
    terms = {"price_field": "price", "order_field": "order", "spending_limit": limit}
    spent = 0
    for _ in range(3):
        sites = plain.layer(price=prices.tolist(), order=orders.tolist())
        made = sense(sites, FIELDS, strategy=strategy, tiles=7, **terms)
        plain.obey(made)
        spent += made.cost
        bill = dict(zip(orders[plain.is_acquired], prices[plain.is_acquired]))
        assert spent == sum(bill.values()) <= limit


def test_the_default_prefers_cheap_sites_and_orders_that_are_paid():
    plain = Plain()
    is_dear = np.arange(300) % 2 == 0
    _, to_acquire = chosen(
        plain.layer(price=np.where(is_dear, 50, 1)), price_field="price", tiles=10
    )
    assert is_dear[to_acquire].sum() <= 1
    orders = ["paid" if site < 40 or site % 3 == 0 else None for site in range(300)]
    terms = {"price_field": "price", "order_field": "order", "spending_limit": 10, "tiles": 6}
    made = sense(plain.layer(price=[10] * 300, order=orders), FIELDS, **terms)
    assert (made.cost, made.to_acquire.column("order")) == (0, ["paid"] * 6)


def test_side_information_tells_apart_what_place_cannot():
    plain = Plain(600, acquired=60, labelled=40)
    cells = (plain.places // 50).astype(int)
    checks = (np.indices((20, 20)).sum(axis=0) % 2).astype("f4")
    plain.truth = 1 + checks[cells[:, 1], cells[:, 0]].astype(int)
    plain.features = 9 * np.eye(3)[plain.truth]
    image = write_image("coarse.tif", checks, grid=(WEST, 50, 0, NORTH, 0, 50))

    def accuracy(**side):
        sites = plain.layer(hint=(100 * plain.truth).tolist())
        made = sense(sites, FIELDS, predicted=True, entropy="entropy.tif", **side)
        return np.mean(made.predicted.column("predicted") == plain.truth)

    assert accuracy() < 0.7 < 0.98 < accuracy(side_fields="hint") == accuracy(side_image=image)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
def test_the_chosen_sites_keep_their_fields(suffix):
    columns = {"fid": ["x"] * 300, "note": ["=1+1 é'<b>"] * 300, "a_long_field_name": range(300)}
    made = sense(Plain().layer(**columns), FIELDS, to_label="l" + suffix, to_acquire="a" + suffix)
    rows = read_features("a" + suffix)
    assert [row["site_id"] for row in rows] == made.to_acquire.ids
    assert {(row["fid"], row["note"], row["a"]) for row in rows} == {("x", "=1+1 é'<b>", None)}
    (row,) = read_features("l" + suffix)
    assert row["b"] == pytest.approx(Plain().features[row["site_id"], 1])
    assert row["a_long_fie" if suffix == ".shp" else "a_long_field_name"] == row["site_id"]


@pytest.mark.parametrize(
    "output", [{"to_label": "l.gpkg"}, {"to_label": "l.shp"}, {"predicted": "p.gpkg"}]
)
def test_classes_typed_into_an_output_are_not_overwritten(output):
    classes, (file,) = [1, 2, 3] * 5 + [None] * 285, output.values()

    def play():
        return sense(Plain().layer(land_cover_class=classes), FIELDS, "land_cover_class", **output)

    (site,) = play().to_label.ids
    row = {"l.gpkg": 1, "l.shp": 0, "p.gpkg": site + 1}[file]
    type_classes(file, {row: 2}, "land_cover" if "shp" in file else "land_cover_class")
    with pytest.raises(TruthTrailError, match="holds values that would be lost"):
        play()
    classes[site] = 2
    assert play().to_label.ids != [site]


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({}, {"feature_fields": None}, "Give FEATURE_FIELDS, or the CAMPAIGN"),
        ({}, {"feature_fields": "a,z"}, "has no field 'z'"),
        ({}, {"strategy": "best"}, "STRATEGY is 'best'"),
        ({}, {"batch": 10**6}, "BATCH is 1e.06"),
        ({}, {"feature_fields": None, "campaign": "typo.gpkg"}, "'typo.gpkg' cannot be opened"),
        ({}, {"spending_limit": 5}, "need prices"),
        ({"a": ["high"] * 300}, {}, "'a' of feature 0 is 'high'"),
        ({"a": [np.inf] * 300}, {}, "'a' of feature 0 is 'inf'"),
        ({"class": range(300)}, {}, "300 different classes"),
        ({"f": [b"\0" * 8, b"\0" * 12] * 150}, {"feature_fields": "f"}, "holds 8, 12 bytes"),
        ({"p": [1, None] * 150}, {"price_field": "p"}, "'p' is empty in the features 1, 3"),
        ({"p": [-1] * 300}, {"price_field": "p"}, "'p' is below 0"),
        (
            {"p": range(300), "o": ["A", "a "] * 150},
            {"price_field": "p", "order_field": "o"},
            "differs",
        ),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(columns, settings, message):
    with pytest.raises(TruthTrailError, match=message):
        sense(Plain().layer(**columns), **{"feature_fields": FIELDS, **settings}, to_label="l.gpkg")
    assert not files_here()


def test_cancelling_writes_nothing():
    seen = []
    monitor = Monitor(progress=seen.append, cancelled=lambda: seen and seen[-1] > 0.9)
    with pytest.raises(Cancelled):
        sense(Plain().layer(), FIELDS, to_label="l.gpkg", entropy="e.tif", monitor=monitor)
    assert not list(Path().iterdir())

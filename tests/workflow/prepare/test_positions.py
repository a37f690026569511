import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist

from covey import CoveyError
from covey.table.source import open_table
from covey.workflow.prepare import Preparation, PrepareOptions, preparations, prepare
from covey.workflow.prepare.globe import on_ground
from covey.workflow.prepare.preparation import encode
from tests.places import haversines, towns


def prepared(frame, **options):
    table = open_table(frame)
    preparation = prepare(table, PrepareOptions(**options))
    return preparation, preparation.matrix(table.whole)


def roles(frame, **options):
    return [column.role for column in prepared(frame, **options)[0].columns]


def worldwide(rows=200):
    rng = np.random.default_rng(0)
    latitudes = np.degrees(np.arcsin(rng.uniform(-1, 1, rows)))
    return pl.DataFrame({"lat": latitudes, "lon": rng.uniform(-180, 180, rows)})


@pytest.mark.parametrize(
    "names",
    [("lat", "long"), ("Latitude", "Longitude"), ("pickupLat", "pickupLng"), ("LAT_DD", "LON_DD")],
)
def test_a_position_is_known_by_its_names_in_either_order(names):
    frame = towns(48, 2)[0].rename(dict(zip(("lat", "lon"), names, strict=True)))
    assert roles(frame) == ["latitude", "longitude"]
    assert np.array_equal(prepared(frame)[1], prepared(frame.select(names[::-1]))[1])


def test_what_only_looks_like_a_position_stays_numbers():
    frame = towns(48, 2)[0]
    assert roles(frame.with_columns(pl.col("lat") * 100)) == ["number"] * 2
    assert roles(frame.rename({"lat": "lat error", "lon": "lon error"})) == ["number"] * 2
    assert roles(frame.rename({"lon": "long term debt"})) == ["number"] * 2
    assert roles(frame, ignore="lon") == roles(frame, roles={"lat": "number"}) == ["number"] * 2


def test_any_columns_can_be_declared_a_position():
    frame = towns(48, 2)[0].rename({"lat": "y", "lon": "x"})
    assert roles(frame, roles={"y": "latitude", "x": "longitude"}) == ["latitude", "longitude"]
    with pytest.raises(CoveyError, match="needs a longitude"):
        roles(frame, roles={"y": "latitude"})
    with pytest.raises(CoveyError, match="runs from -90 to 90"):
        roles(frame * 3, roles={"y": "latitude", "x": "longitude"})


@pytest.mark.parametrize("spot", [(70, 20), (-17, 180), (89.99, 0), (0, -179.99)])
def test_a_pattern_is_prepared_alike_anywhere(spot):
    here, there = prepared(towns(0, 30)[0])[1], prepared(towns(*spot)[0])[1]
    assert np.allclose(cdist(here, here), cdist(there, there), atol=1e-5)
    assert here.var(axis=0).sum() == pytest.approx(1, abs=1e-5)


def test_either_numbering_of_meridians_reads_alike():
    frame = towns(-17, 180)[0]
    preparation, matrix = prepared(frame)
    other = open_table(frame.with_columns(pl.col("lon") % 360)).whole
    assert np.allclose(preparation.matrix(other), matrix, atol=1e-6)
    assert np.ptp(preparation.values(open_table(frame).whole, "lon")) < 1


@pytest.mark.parametrize("frame", [towns(70, 180)[0], worldwide()])
def test_on_the_ground_distances_are_exact_and_other_columns_are_left_out(frame):
    table = open_table(frame.with_columns(depth=pl.col("lat").sin()))
    (preparation,) = preparations(table, varied=False, on_ground=True).values()
    matrix = preparation.matrix(table.whole)
    assert np.allclose(on_ground(cdist(matrix, matrix)), haversines(frame), rtol=1e-7, atol=1e-8)
    assert [column.used for column in preparation.columns] == [True, True, False]


def test_impossible_and_unknown_positions_are_blanks():
    frame = towns(51.5, 0)[0]
    slips = pl.DataFrame({"lat": [999.0, 0, 0, None, 51.5], "lon": [0.1, 0, 0, 0.1, 0]})
    preparation, matrix = prepared(pl.concat([slips, frame]))
    blanks = np.isnan(encode(open_table(slips).whole, preparation.encodings, "auto"))
    assert blanks.tolist() == [[True] * 2] * 4 + [[False] * 2]
    assert np.abs(matrix).max() < 3


def test_each_position_weighs_as_one_column_and_is_stored():
    trips = towns(40, -74)[0].rename(lambda name: f"from_{name}").hstack(worldwide(300))
    preparation, matrix = prepared(trips, weights={"lat": 2, "from_lon": 1})
    assert matrix[:, :2].var(axis=0).sum() == pytest.approx(1, abs=1e-5)
    assert matrix[:, 2:].var(axis=0).sum() == pytest.approx(4, abs=1e-5)
    assert Preparation.from_json(preparation.to_json()) == preparation
    assert encode(open_table(trips).whole, preparation.encodings[:3], "auto").shape == (300, 3)


def test_places_along_one_parallel_are_still_a_position():
    frame = pl.DataFrame({"lat": [0.0] * 40, "lon": np.linspace(170, 190, 40)})
    assert np.allclose(np.diff(prepared(frame)[1][:, 0], 2), 0, atol=1e-6)

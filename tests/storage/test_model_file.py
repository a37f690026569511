import json
import pickle
import zipfile

import numpy as np
import pytest

import covey
from covey.storage import model_file

ROWS = {"spend": [10, 12, 14, 90, 95], "plan": ["a", "a", "a", "b", "b"]}


@pytest.fixture
def path(tmp_path):
    covey.cluster(ROWS, k=2).model.save(tmp_path / "model.covey")
    return tmp_path / "model.covey"


def rewrite(path, changes, arrays=None, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = json.dumps(json.loads(members["model.json"]) | changes)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in (members | (arrays or {})).items():
            archive.writestr(name, content)


def test_saving_a_loaded_model_gives_the_same_bytes(path):
    covey.load(path).save(copy := path.with_name("copy.covey"))
    assert copy.read_bytes() == path.read_bytes()


def test_a_truncated_file_is_refused(path):
    whole = path.read_bytes()
    for size in range(2, len(whole), 37):
        path.write_bytes(whole[:size])
        with pytest.raises(covey.CoveyError, match="damaged or incomplete"):
            covey.load(path)


def test_a_changed_byte_is_refused_or_harmless(path):
    whole, expected, refused = path.read_bytes(), covey.load(path).assign(ROWS), 0
    for place in range(0, len(whole), 7):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        try:
            model = covey.load(path)
        except covey.CoveyError:
            refused += 1
        else:
            assert np.array_equal(model.assign(ROWS).confidence, expected.confidence)
    assert refused > len(whole) // 14


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", pickle.dumps(ROWS)])
def test_another_kind_of_file_is_refused(path, content):
    path.write_bytes(content)
    with pytest.raises(covey.CoveyError, match="is not a covey model"):
        covey.load(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": "other"}, "not a covey model"),
        ({"version": 2}, "Upgrade covey"),
        ({"assigner": "unheard of"}, "Upgrade covey"),
        ({"version": "one"}, "damaged"),
        ({"preparation": []}, "damaged"),
        ({"numbers": [0, 0]}, "damaged"),
        ({"names": ["one", 2]}, "damaged"),
        ({"arrays": {}}, "damaged"),
        ({"arrays": {"centres": {"type": "|O", "shape": [1]}}}, "damaged"),
        ({"arrays": {"centres": {"type": "<f8", "shape": [10**15]}}}, "damaged"),
    ],
)
def test_a_wrong_document_is_refused(path, changes, message):
    rewrite(path, changes)
    with pytest.raises(covey.CoveyError, match=message):
        covey.load(path)


def test_values_out_of_range_are_refused(path):
    rewrite(path, {}, {"arrays/radii": np.array([1, np.nan]).tobytes()})
    with pytest.raises(covey.CoveyError, match="damaged"):
        covey.load(path)


def test_nothing_is_ever_inflated(path):
    rewrite(path, {}, compression=zipfile.ZIP_DEFLATED)
    with pytest.raises(covey.CoveyError, match="not a covey model"):
        covey.load(path)


def test_an_oversized_or_missing_file_is_refused(path, monkeypatch):
    monkeypatch.setattr(model_file, "MOST_BYTES", 100)
    with pytest.raises(covey.CoveyError, match="is over"):
        covey.load(path)
    with pytest.raises(covey.CoveyError, match=r"Cannot open absent\.covey"):
        covey.load(path.with_name("absent.covey"))

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import covey
from covey.cli.main import main
from covey.storage import model_file

FIXTURES = sorted(Path(__file__).parent.glob("models/version_*/*.covey"))
ROWS = {"spend": [10, 12, 14, 90, 95], "plan": ["a", "a", "a", "b", "b"]}


@pytest.fixture(scope="module")
def model():
    return covey.cluster(ROWS, k=2, algorithm="kmeans").model


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "model.covey")
    return tmp_path / "model.covey"


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def pack(path, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_there_is_a_fixture_of_each_kind():
    kinds = {json.loads(members_of(path)["model.json"])["assigner"] for path in FIXTURES}
    assert kinds == {*model_file.ASSIGNERS, model_file.PROTOTYPES}


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_model_from_any_version_gives_the_labels_that_it_gave(fixture):
    rows = fixture.with_suffix(".csv")
    assert (
        covey.load(fixture).assign(rows).labels.tolist() == pl.read_csv(rows)["expected"].to_list()
    )


def test_saving_a_loaded_model_gives_the_same_bytes(path):
    covey.load(path).save(copy := path.with_name("copy.covey"))
    assert copy.read_bytes() == path.read_bytes()


def test_the_bytes_owe_nothing_to_row_order_threads_or_unused_columns(tmp_path):
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=300)
    spend = [f"{value:.2f}" for value in rng.normal(20 * kind, 3)]
    used = pl.DataFrame({"spend": ["see memo", *spend[1:]], "visits": rng.poisson(2 + 9 * kind)})

    def saved(frame, secret, n_jobs):
        others = {
            "email": [f"{secret}{row}@example.com" for row in range(300)],
            "country": [secret] * 300,
            "outcome": np.array([secret, "None", "b"])[kind],
            "salary": np.where(rng.random(300) < 0.1, 99999, rng.normal(50 * kind + 300, 4)),
        }
        frame = frame.hstack(pl.DataFrame(others))
        options = {"compare": "outcome", "ignore": "salary", "row_label": "email"}
        covey.cluster(frame, n_jobs=n_jobs, **options).model.save(tmp_path / "model.covey")
        return (tmp_path / "model.covey").read_bytes()

    first = saved(used, "quokka", 1)
    assert first == saved(used.reverse(), "wombat", 2)
    assert b"see memo" not in first


def test_a_truncated_file_is_refused(path):
    whole = path.read_bytes()
    for size in range(2, len(whole), 97):
        path.write_bytes(whole[:size])
        with pytest.raises(covey.CoveyError, match="damaged or incomplete"):
            covey.load(path)


@settings(max_examples=200)
@given(st.sampled_from(FIXTURES), st.data())
def test_damaged_bytes_are_refused_or_harmless(tmp_path_factory, fixture, data):
    whole, path = bytearray(fixture.read_bytes()), tmp_path_factory.getbasetemp() / "bytes.covey"
    # The archive's directory, at the end, is the part that no checksum covers.
    places = st.integers(0, len(whole) - 1) | st.integers(len(whole) - 2_500, len(whole) - 1)
    for place in data.draw(st.lists(places, min_size=1, max_size=3)):
        new = data.draw(st.binary(max_size=4))
        whole[place : place + data.draw(st.sampled_from([len(new), len(new), 0, 50]))] = new
    path.write_bytes(whole)
    try:
        model = covey.load(path)
    except covey.CoveyError:
        return
    rows = pl.read_csv(fixture.with_suffix(".csv"))
    assert model.assign(rows).labels.tolist() == rows["expected"].to_list()


WRONG = [None, True, -1, 0, 2**70, 1e308, 1e-320, "", "x", [], [[]], [0, 0], {}]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_wrong_values_with_right_checksums_give_a_result_or_a_refusal(fixture, tmp_path):
    rng, whole = np.random.default_rng(0), members_of(fixture)
    rows, refused = pl.read_csv(fixture.with_suffix(".csv")), 0

    def spoil(node):
        key = rng.choice(list(node)) if isinstance(node, dict) else rng.integers(len(node))
        if node[key] and isinstance(node[key], dict | list) and rng.random() < 0.9:
            spoil(node[key])
        elif rng.random() < 0.2:
            del node[key]
        else:
            node[key] = WRONG[rng.integers(len(WRONG))]

    for _ in range(40):
        document, members = json.loads(whole["model.json"]), dict(whole)
        if rng.random() < 0.3:
            name = rng.choice(list(document["arrays"]))
            array = np.frombuffer(whole[f"arrays/{name}"], document["arrays"][name]["type"]).copy()
            wild = [0, -1, 2**62, *[np.nan, 1e308, -1e308, 1e-320] * (array.dtype.kind == "f")]
            array[rng.integers(len(array))] = rng.choice(wild)
            members[f"arrays/{name}"] = array.tobytes()
        else:
            spoil(document[rng.choice(["clusters", "preparation", "preparation", "arrays"])])
        pack(tmp_path / "model.covey", members | {"model.json": json.dumps(document)})
        try:
            model = covey.load(tmp_path / "model.covey")
            assignment = model.assign(rows)
            assert len(assignment.confidence) == len(rows)
        except covey.CoveyError:
            refused += 1
        else:
            assert set(assignment.labels) <= {-1, *model.names}
    assert refused > 13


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
        ({"arrays": {}}, "damaged"),
        ({"arrays": {"assigner/centres": {"type": "|O", "shape": [1]}}}, "damaged"),
        ({"arrays": {"assigner/centres": {"type": "<f8", "shape": [10**15]}}}, "damaged"),
    ],
)
def test_a_wrong_document_is_refused(path, changes, message):
    members = members_of(path)
    pack(path, members | {"model.json": json.dumps(json.loads(members["model.json"]) | changes)})
    with pytest.raises(covey.CoveyError, match=message):
        covey.load(path)


def test_a_document_that_nests_without_end_is_refused(path):
    pack(path, {"model.json": "[" * 1_000_000})
    with pytest.raises(covey.CoveyError, match="damaged"):
        covey.load(path)


def test_nothing_is_ever_inflated(path):
    pack(path, members_of(path), zipfile.ZIP_DEFLATED)
    with pytest.raises(covey.CoveyError, match="not a covey model"):
        covey.load(path)


def test_an_oversized_or_missing_file_or_a_folder_is_refused(path, monkeypatch):
    monkeypatch.setattr(model_file, "MOST_BYTES", 100)
    for wrong, message in [
        (path, "is over"),
        (path.with_name("absent.covey"), r"Cannot open absent\.covey"),
        (path.parent, "Give the model in it"),
    ]:
        with pytest.raises(covey.CoveyError, match=message):
            covey.load(wrong)


def test_the_rename_command_changes_the_file_or_nothing(path, model, capsys):
    for names, status in (["1=Big = best"], "0"), (["0=A", "7=B"], "2"), (["Regulars"], "2"):
        with pytest.raises(SystemExit, match=status):
            main(["rename", str(path), *names])
        assert covey.load(path).names == {0: model.names[0], 1: "Big = best"}
    printed = capsys.readouterr()
    assert "1: Big = best" in printed.out
    assert "no cluster 7" in printed.err

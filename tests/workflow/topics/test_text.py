import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import covey
from benchmarks.topic_vectors import topic_vectors
from covey.cli.main import app
from covey.scores.agreement import adjusted_rand
from covey.workflow.prepare.embedding import fit, sentences
from covey.workflow.prepare.embedding.words import word_counts
from covey.workflow.topics.phrases import marked_phrases, phrases_in

SUBJECTS = {
    "exchange rate": "euros dollars currency abroad convert foreign travel yen",
    "lost card": "stolen wallet missing freeze block replacement thief purse",
    "forgot password": "login reset locked app code sign access email",
}
TRUTH = np.arange(150) % 3


def _message(topic, random):
    subject, words = list(SUBJECTS.items())[topic]
    return f"Please, the {subject} and " + " or ".join(random.permutation(words.split())[:4])


_RANDOM = np.random.default_rng(0)
TEXTS = [_message(topic, _RANDOM) for topic in TRUTH]


def by_words(texts=TEXTS, **options):
    return covey.cluster({"message": texts}, text="message", text_model="tfidf", **options)


@pytest.fixture(scope="module")
def model():
    try:
        return sentences.sentence_model(sentences.DEFAULT_MODEL)
    except covey.CoveyError as error:
        pytest.skip(str(error))


def test_clusters_are_named_by_phrases_and_shown_by_texts():
    result = by_words()
    assert adjusted_rand(TRUTH, result.labels) == 1
    assert {c.name.split(",")[0].lower() for c in result.clusters} == set(SUBJECTS)
    for cluster in result.clusters:
        assert cluster.traits[0].detail == "in 100% of texts (others: 0%)"
        assert [row.values for row in cluster.typical] == [(TEXTS[r.row],) for r in cluster.typical]
        assert {result.labels[row.row] for row in cluster.typical} == {cluster.id}
    assert f"cluster {result.labels[0]}" in result.explain(0).text


def test_the_order_of_texts_changes_nothing():
    assert np.array_equal(by_words(TEXTS[::-1], k=7).labels[::-1], by_words(k=7).labels)


def test_without_the_extra_it_says_that_it_uses_tf_idf(monkeypatch):
    monkeypatch.setattr(fit, "has_text_extra", lambda: False)
    assert "TF-IDF" in covey.cluster({"message": TEXTS}, text="message").warnings[0]


def test_given_vectors_make_the_clusters_and_the_text_names_them():
    vectors, truth = topic_vectors(150, 120, 3, skew=0)
    texts = [f"Case {i} is about the {list(SUBJECTS)[topic]}" for i, topic in enumerate(truth)]
    result = covey.cluster({"message": texts}, text="message", embeddings=vectors)
    assert {cluster.name.lower() for cluster in result.clusters} == set(SUBJECTS)
    assert np.array_equal(result.model.assign(vectors).labels, result.labels)
    assert json.dumps(result.summary()["settings"])


def test_blank_and_unknown_texts_fit_no_cluster():
    result = covey.cluster(
        {"id": range(153), "message": [None, " ", "zzz", *TEXTS]},
        text="message",
        text_model="tfidf",
    )
    assert result.labels[:3].tolist() == [-1] * 3
    assert result.warnings[0].startswith("3 rows have no telling word")
    assert result.model.assign(["a stolen wallet or purse, lost card", "qqq"]).labels.tolist() == [
        result.labels[4],
        -1,
    ]


def test_without_rows_no_text_or_rare_phrase_is_told(tmp_path):
    texts = [f"{text} zebediah" if i in (0, 3, 6) else text for i, text in enumerate(TEXTS)]
    by_words([*texts, *texts[:1] * 20], rows=False, k=12).save(tmp_path)
    for name in ("report.html", "summary.json"):
        written = (tmp_path / name).read_text()
        assert "zebediah" not in written
        assert "Please, the" not in written


def test_a_text_stays_text_in_the_report(tmp_path):
    by_words([f"<img src=x> {text}" for text in TEXTS]).save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "&lt;img src=x&gt; Please" in page
    assert "<img src=x>" not in page


def test_counts_match_scikit_learns():
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = ["Rate rate RATE card", "", "card café"]
    peer = TfidfVectorizer(use_idf=False, norm=None, sublinear_tf=True)
    theirs = peer.fit_transform(texts).toarray()
    ours = word_counts(pl.Series(texts), list(peer.get_feature_names_out()))
    assert np.allclose(ours.toarray(), theirs)


def test_phrases_keep_within_a_text_and_leave_out_long_numbers():
    found = phrases_in(pl.Series(["Change my PIN", "card 12345678 not working"]))
    assert set(found["phrase"]) == {
        "change",
        "pin",
        "change my pin",
        "card",
        "working",
        "not working",
    }


def test_unspaced_scripts_get_phrases():
    texts = pl.Series(["我的信用卡丢了", "信用卡在哪里", "汇率是多少", "今天的汇率"])
    found = marked_phrases(phrases_in(texts), np.array([0, 0, 1, 1]), 2, 1)
    assert [own[0].words for own in found] == ["信用卡", "汇率"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, 'give --text "message"'),
        ({"text": "mesage"}, 'closest name is "message"'),
        ({"text": "id"}, "does not hold text"),
        ({"text_model": "tfidf"}, "column named in text"),
        ({"text": "message", "text_model": 3}, "Give a name, a folder"),
        ({"text": "message", "ignore": "message"}, "both clustered on and left out"),
    ],
)
def test_bad_options_are_refused_with_their_cause(options, message):
    with pytest.raises(covey.CoveyError, match=message):
        covey.cluster({"id": range(150), "message": TEXTS}, **options)


def test_the_commands_cluster_and_assign_text(tmp_path):
    file, out = tmp_path / "in.csv", tmp_path / "out"
    pl.DataFrame({"message": TEXTS, "topic": TRUTH}).write_csv(file)
    flags = ["--text", "message", "--text-model", "tfidf", "--compare", "topic", "-o", out]
    for words in (
        ["run", file, *flags],
        ["assign", out / "model.covey", file, "-o", tmp_path / "again.csv"],
    ):
        assert CliRunner().invoke(app, list(map(str, words))).exit_code == 0
    first, again = (pl.read_csv(path) for path in (out / "labelled.csv", tmp_path / "again.csv"))
    assert adjusted_rand(TRUTH, first["cluster"].to_numpy()) == 1
    assert first["cluster_name"].equals(again["cluster_name"])


def test_a_folder_without_a_model_is_refused(tmp_path):
    pytest.importorskip("onnxruntime")
    with pytest.raises(covey.CoveyError, match="not a sentence model in ONNX form"):
        covey.cluster({"message": TEXTS}, text="message", text_model=tmp_path)
    (tmp_path / "model.onnx").write_text("damaged")
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(covey.CoveyError, match="cannot be run"):
        covey.cluster({"message": TEXTS}, text="message", text_model=tmp_path)


def test_a_download_is_announced_and_its_failure_names_the_way_out(monkeypatch, capsys):
    hub = pytest.importorskip("huggingface_hub")

    def fail(*_, **__):
        raise OSError("no route")

    monkeypatch.setattr(hub, "snapshot_download", fail)
    with pytest.raises(covey.CoveyError, match=r"could not be downloaded \(no route\).*tfidf"):
        covey.cluster({"message": TEXTS}, text="message", text_model="example/absent")
    assert 'Downloading the sentence model "example/absent"' in capsys.readouterr().err


def test_a_fetched_model_needs_no_network(model, monkeypatch):
    monkeypatch.setattr("huggingface_hub.snapshot_download", None)
    assert (sentences._fetched(sentences.DEFAULT_MODEL) / "tokenizer.json").is_file()


def test_a_text_gets_one_vector_whatever_its_company(model):
    vectors = model.embed(["long " * 2000, "Where is my card?", "Hello", "Where is my cash?"])
    assert np.allclose(vectors[1], model.embed(["Where is my card?"])[0], atol=1e-5)


def test_a_saved_model_assigns_texts_by_meaning(model, tmp_path):
    result = covey.cluster({"message": TEXTS[:45]}, text="message", noise="assign")
    result.model.save(tmp_path / "model.covey")
    loaded = covey.load(tmp_path / "model.covey")
    fresh = ["How many pesos for a pound?", "I was pickpocketed", "I can't remember my credentials"]
    assert loaded.assign({"message": fresh}).labels.tolist() == result.labels[:3].tolist()

    stored = loaded._segmentation.preparation
    recipe = replace(stored.embedder.recipe, signature=stored.embedder.recipe.signature[::-1])
    object.__setattr__(stored.embedder, "recipe", recipe)
    with pytest.raises(covey.CoveyError, match="has changed since"):
        loaded.assign({"message": fresh})


def test_real_questions_fall_into_their_intents(model, public_data):
    questions = pl.read_csv(public_data / "text" / "banking_questions.csv")
    some = questions.filter(pl.col("category").rank("dense") % 11 == 0)
    (compared,) = covey.cluster(some, text="text", compare="category").summary()["description"][
        "comparisons"
    ]
    assert compared["ari"] > 0.75

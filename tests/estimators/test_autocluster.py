import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import covey
from covey.estimators.autocluster import AutoCluster


@pytest.fixture(scope="module")
def customers():
    rng = np.random.default_rng(0)
    kind = rng.permutation(np.repeat([0, 1, 2], [70, 50, 30]))
    frame = pd.DataFrame(
        {
            "spend": rng.normal(np.array([20, 60, 100])[kind], 3),
            "visits": rng.normal(np.array([30, 5, 18])[kind], 1),
            "plan": np.array(["basic", "plus", "max"], object)[kind],
        },
        index=np.arange(150) + 1000,
    )
    frame.iloc[::17, 0], frame.iloc[5::19, 2] = np.nan, None
    return frame, kind


@pytest.fixture(scope="module")
def fitted(customers):
    return AutoCluster(3).fit(customers[0])


@estimator_checks.parametrize_with_checks([AutoCluster(algorithm="kmeans")])
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
    ],
)
def test_scikit_learns_checks_of_output_pass(check):
    check("AutoCluster", AutoCluster(2, algorithm="kmeans"))


def test_the_parameters_are_the_keywords_of_cluster():
    _, *keywords = inspect.signature(covey.cluster).parameters.values()
    assert AutoCluster().get_params() == {keyword.name: keyword.default for keyword in keywords}


def test_a_frame_with_text_and_blanks_is_clustered_as_by_the_workflow(customers, fitted):
    frame, kind = customers
    assert fitted.labels_.tolist() == fitted.predict(frame).tolist() == kind.tolist()
    assert fitted.summary_ == covey.cluster(frame, k=3).summary()
    memberships = fitted.predict_proba(frame)
    np.testing.assert_allclose(memberships.sum(axis=1), 1)
    assert fitted.cluster_ids_[memberships.argmax(axis=1)].tolist() == kind.tolist()


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_other_containers_and_column_orders_get_the_same_labels(customers, fitted):
    frame, kind = customers
    records = frame.replace({np.nan: None}).to_dict("records")
    others = [frame.iloc[:, ::-1], records, pl.DataFrame(records), frame.values]
    for other in [*others, frame.values.tolist()]:
        assert fitted.predict(other).tolist() == kind.tolist()


def test_a_model_of_an_array_takes_a_frame_by_position(customers):
    numbers = customers[0].iloc[:, :2]
    groups = AutoCluster(3, algorithm="kmeans").fit(numbers.values)
    with pytest.warns(UserWarning, match="fitted without feature names"):
        assert groups.predict(numbers).tolist() == groups.labels_.tolist()


def test_a_missing_column_is_named(customers, fitted):
    with pytest.raises(covey.CoveyError, match='"visits" is missing'):
        fitted.predict(customers[0].drop(columns="visits"))


def test_it_pickles_and_clones_with_a_previous_model(customers, fitted):
    frame, kind = customers
    copy = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(copy.transform(frame), fitted.transform(frame))
    later = clone(AutoCluster(2, algorithm="kmeans", previous=copy.model_)).fit(frame[kind != 1])
    assert later.get_feature_names_out().tolist() == ["cluster_0", "cluster_2"]
    assert later.transform(frame[kind == 2]).argmax(axis=1).all()


def test_memberships_are_features_in_a_searched_pipeline(customers):
    frame, kind = customers
    groups = AutoCluster(algorithm="kmeans"), ["spend", "plan"]
    columns = make_column_transformer(groups).set_output(transform="pandas")
    grid = {"columntransformer__autocluster__k": [1, 3]}
    search = GridSearchCV(make_pipeline(columns, LogisticRegression()), grid, cv=2)
    assert search.fit(frame, kind).best_score_ > 0.95
    features = search.best_estimator_[0].transform(frame)
    assert features.columns.tolist() == [f"autocluster__cluster_{n}" for n in range(3)]
    assert features.index.equals(frame.index)

"""The query that labels a table's rows: by the model's own arithmetic, or else by its rules."""

import csv
import math
import textwrap

from sqlglot import exp

from covey.errors import CoveyError
from covey.storage.labelled import free_name
from covey.storage.sql.engines import Engine, engine_named
from covey.storage.sql.nearest import nearest_cluster
from covey.storage.sql.steps import Plan, Step, column
from covey.storage.sql.terms import Term, cases, name, number, text
from covey.workflow.assign import Segmentation
from covey.workflow.assign.centres import Centres
from covey.workflow.assign.mixture import Components
from covey.workflow.describe.sql import conditions_sql, standard_literal
from covey.workflow.summary import NOISE, NOISE_NAME
from covey.workflow.summary.clusters import ValueKind
from covey.workflow.topics.segmentation import TopicSegmentation

_RULES = Step((0,), "chosen", "The first rule that holds wins. The most precise come first.")

_COMMENT_WIDTH = 97


def model_sql(segmentation: Segmentation, dialect: str, table: str = "data") -> str:
    """One SELECT that gives the rows of `table` with `cluster` and `cluster_name` added."""
    if isinstance(segmentation, TopicSegmentation):
        raise CoveyError(
            "A model of embeddings or text has no form in SQL. Label rows with covey assign."
        )
    engine, assigner = engine_named(dialect), segmentation.assigner
    taken = {known.name.casefold() for known in segmentation.preparation.columns}
    plan, names = Plan(engine, list(taken)), segmentation.names_by_id
    if isinstance(assigner, Centres | Components):
        cluster = nearest_cluster(plan, segmentation, assigner)
    else:
        cluster = plan.define(_RULES, "cluster", _by_rules(segmentation, engine))
        names = {**names, NOISE: NOISE_NAME}
    named = cases([(number(id), text(words)) for id, words in names.items()], None, name(cluster))
    added = {
        free_name("cluster", taken): cluster,
        free_name("cluster_name", taken): engine.sql(named),
    }
    heading = (
        f"Written by covey for {engine.name}. {faithfulness(segmentation)} Numbers and dates must "
        "be in columns of those types."
    )
    comment = "".join(f"-- {line}\n" for line in textwrap.wrap(heading, _COMMENT_WIDTH))
    return comment + plan.query(_table(table, engine), added) + "\n"


def faithfulness(segmentation: Segmentation) -> str:
    """How closely the query follows the model, in words."""
    if isinstance(segmentation.assigner, Centres | Components):
        return (
            "The query gives each row the cluster that covey assign does, and the nearest one "
            "where that gives -1."
        )
    # Rounded down, so that 100% means every row.
    share = math.floor(1000 * segmentation.rule_agreement + 1e-9) / 10
    return (
        "These clusters have no centres, so the query applies their rules, which agree with the "
        f"model on {share:g}% of the rows that it clustered. A row that passes no rule gets -1."
    )


def _by_rules(segmentation: Segmentation, engine: Engine) -> Term:
    def literal(value: float | str, kind: ValueKind) -> str:
        return engine.sql(text(value)) if isinstance(value, str) else standard_literal(value, kind)

    ranked = sorted(
        zip(segmentation.rules, segmentation.ids, strict=True), key=lambda p: -p[0].precision
    )
    branches = [
        (
            name(conditions_sql(rule.conditions, lambda n: engine.sql(column(n)), literal)),
            number(id),
        )
        for rule, id in ranked
        if rule.conditions
    ]
    return cases(branches, number(NOISE))


def _table(given: str, engine: Engine) -> str:
    """Dots part a schema from its table, unless they are in double quotes."""
    parts = next(csv.reader([given], delimiter="."), []) if given.isprintable() else []
    if not parts or not all(parts):
        raise CoveyError(f"The table is {given!r}. Give a name such as customers or sales.orders.")
    return ".".join(engine.sql(exp.to_identifier(part, quoted=True)) for part in parts)

"""Score every candidate on the sample, pick one, and say why."""

from collections.abc import Mapping, Sequence

import numpy as np

from covey.runtime.gate import Floats
from covey.runtime.progress import announce
from covey.workflow.choose.likelihood import Likelihood
from covey.workflow.propose import Candidate
from covey.workflow.separation import clustered_silhouettes, unexplained
from covey.workflow.summary import NOISE
from covey.workflow.summary.choice import Choice, Trial

__all__ = ["choose"]


def choose(
    candidates: Sequence[Candidate], sample: Floats, table_rows: int, distinct: int
) -> tuple[Candidate, Choice]:
    """The candidate with the highest ICL, and the record of the choice.

    `distinct` is the number of different rows, past which k cannot go.
    """
    likelihood = Likelihood(sample)
    scores = [likelihood.icl(candidate.labels) for candidate in candidates]
    best = int(np.argmax(scores))
    tried = []
    for index, (candidate, icl) in enumerate(zip(candidates, scores, strict=True)):
        announce("Scoring candidates", index, len(candidates))
        tried.append(_trial(candidate, sample, icl, chosen=index == best))

    winner, counts = tried[best], sorted({trial.k for trial in tried})
    could_go_on = 2 < winner.k == counts[0] or distinct > winner.k == counts[-1]
    return candidates[best], Choice(
        algorithm=winner.algorithm,
        k=winner.k,
        parameters=dict(candidates[best].parameters),
        method=winner.algorithm,
        view="prepared",
        sliced=False,
        runners_up=(),
        at_edge=len(counts) > 1 and could_go_on,
        reason=_reason(winner, tried, candidates[best].parameters),
        tried=tuple(tried),
        rows=len(sample),
        sampled=len(sample) < table_rows,
    )


def _trial(candidate: Candidate, sample: Floats, icl: float, *, chosen: bool) -> Trial:
    silhouettes = clustered_silhouettes(sample, candidate.labels)
    return Trial(
        algorithm=candidate.algorithm,
        k=candidate.k,
        view="prepared",
        score=icl,
        silhouette=None if silhouettes is None else float(silhouettes.mean()),
        unexplained=unexplained(sample, candidate.labels),
        noise_share=float((candidate.labels == NOISE).mean()),
        chosen=chosen,
    )


def _reason(winner: Trial, tried: Sequence[Trial], parameters: Mapping[str, float]) -> str:
    others = [trial for trial in tried if not trial.chosen]
    if not others and parameters:
        settings = " and ".join(f"{name} {value:.3g}" for name, value in parameters.items())
        return f"The number of clusters follows from where the rows are dense, with {settings}."
    if not others:
        return f"Only k = {winner.k} was tried."
    second, counts = max(others, key=lambda trial: trial.score), [trial.k for trial in tried]
    reason = (
        f"Of {len(tried)} groupings with {min(counts)} to {max(counts)} clusters, the one with "
        f"{winner.k} describes the rows best once its complexity is counted against it "
        f"(ICL {winner.score:.3f}, against {second.score:.3f} for the runner-up, with {second.k})."
    )
    roundest = max(tried, key=lambda trial: -1 if trial.silhouette is None else trial.silhouette)
    if roundest.k == winner.k:
        return f"{reason} The silhouette agrees."
    return f"{reason} The silhouette, which favours round clusters, would pick {roundest.k}."

"""`compare`: is any candidate worse than the baseline?"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from pacsim.api.one_look import GROUPINGS, Look, read_evaluation, rounded, scale_of, which_average
from pacsim.api.problem import Problem
from pacsim.api.public import PROGRESS, Column, Columns, File, Names, Number, public
from pacsim.choice.baseline import Gain, chance_to_a_limit, gains, size_to_clear
from pacsim.choice.plan import LEAST_GROWTH
from pacsim.choice.sample import Sample
from pacsim.choice.scale import UNIT
from pacsim.messages import InputError, Progress, listing, log, unknown
from pacsim.options import COMMANDS
from pacsim.options.choice import CompareOptions
from pacsim.output.reports.comparison import N_BROKEN_NAMED, Candidate, Comparison, Verdict
from pacsim.problems.definition import Definition


@public(*COMMANDS["compare"], progress=PROGRESS, **GROUPINGS)
def compare(
    problem: str | Problem,
    *,
    baseline: str | None = None,
    eps: Number | None = None,
    cluster: Column | ArrayLike | None = None,
    task: Column | ArrayLike | None = None,
    average: str | None = None,
    range: str | tuple[Number, Number] | None = None,
    test_share: Number | None = None,
    confidence: Number | None = None,
    data: File | Sequence[File] | None = None,
    label: Column | None = None,
    labels: File | None = None,
    positive: Number | Sequence[Number] | None = None,
    ignore: Columns | None = None,
    keep: Columns | None = None,
    header: bool | None = None,
    transpose: bool | None = None,
    long: Columns | None = None,
    id: Column | None = None,
    value: Column | None = None,
    records: str | None = None,
    sheet: str | None = None,
    examples: File | None = None,
    columns: Columns | None = None,
    rows: Names | Mapping[str, object] | None = None,
    common: bool | None = None,
    repeats: str | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Say of each other model whether it passes or fails against a baseline, at one look at a finished evaluation.

    Parameters
    ----------
    problem
        What the files in `data` hold, such as "correct" or "scores"; or a `Problem` made from results.
    {options}

    Returns
    -------
    An object whose attributes are the keys of `pacsim compare --json`. It prints as the report, and `pacsim.plot`
    draws it.

    Examples
    --------
    >>> right = {"main": [1, 1, 1, 0] * 50, "new": [1, 1, 0, 0] * 50}
    >>> comparison = pacsim.compare(pacsim.Problem.from_scores(right), baseline="main")
    >>> comparison.verdict, comparison.candidates[0]["difference"], comparison.candidates[0]["broken"]
    ('fail', -0.25, 50)
    """
    given = dict(locals())
    options = CompareOptions.parse(given)
    built = read_evaluation(problem, given, progress)
    position = _baseline_of(built, options.baseline)
    look = Look.at(built, options.eps, scale_of(built, options), options)
    if eps is None and not UNIT.holds(look.scale):
        log.warning(f"A candidate may be {float(options.eps)} behind, in the results' own units. --eps changes that.")
    sample = look.sample(options.average)
    candidates = _candidates(look, sample, position)
    if look.is_average_open:
        for plain, weighed in zip(candidates, _candidates(look, look.sample("tasks"), position)):
            if plain["verdict"] != weighed["verdict"]:
                raise which_average(
                    f"the verdict on {plain['name']!r} is {plain['verdict']}", f"it is {weighed['verdict']}"
                )
    verdicts = {candidate["verdict"] for candidate in candidates}
    worst_first: tuple[Verdict, ...] = ("fail", "undecided", "pass")
    return Comparison(
        verdict=next(filter(verdicts.__contains__, worst_first)),
        baseline=built.name_of(position),
        baseline_score=rounded(built.as_measured(float(sample.risks[position]))),
        candidates=candidates,
        **look.facts(sample, look.scale),
    )


def _baseline_of(problem: Definition, name: str | None) -> int:
    """By name, or else in any letter case."""
    names = [problem.name_of(h) for h in range(problem.n_hypotheses)]
    if name is None:
        raise InputError(f"name the model to compare with, as --baseline NAME. There are: {listing(names, 30)}.")
    found = [h for h, other in enumerate(names) if other == name]
    found = found or [h for h, other in enumerate(names) if other.casefold() == name.casefold()]
    if len(found) > 1:
        raise InputError(f"{len(found)} models are named {name!r}. Give each its own name.")
    if not found:
        raise unknown("model for --baseline,", name, names)
    if len(names) < 2:
        raise InputError(f"{name!r} is the only model. Add the results of a candidate.")
    return found[0]


def _candidates(look: Look, sample: Sample, baseline: int) -> list[Candidate]:
    alpha = chance_to_a_limit(sample, float(1 - look.options.confidence))
    return [_candidate(look, sample, baseline, gain, alpha) for gain in gains(sample, baseline, alpha)]


def _candidate(look: Look, sample: Sample, baseline: int, gain: Gain, alpha: float) -> Candidate:
    problem = sample.problem
    eps = float(look.setting.eps[0])
    low = rounded(gain.low)
    high = rounded(gain.high)
    verdict: Verdict = "undecided"
    if low > -eps:
        verdict = "pass"
    elif high < 0:
        verdict = "fail"
    m_plan = m_settle = None
    if not sample.has_splits:
        m_plan = size_to_clear(eps, gain, alpha)
    if not sample.has_splits and verdict == "undecided":
        m_settle = size_to_clear(max(eps + gain.value, -gain.value), gain, alpha)
        m_settle = m_settle and max(m_settle, math.ceil(LEAST_GROWTH * sample.n_rows))
    before, after = problem.losses.dense(np.array([baseline, gain.model])).T
    broken = np.flatnonzero(after > before)
    by_task = {}
    if look.tasks:
        differences = look.tasks.risks[:, baseline] - look.tasks.risks[:, gain.model]
        by_task = dict(zip(look.tasks.names, map(rounded, differences)))
    return Candidate(
        name=problem.name_of(gain.model),
        score=rounded(problem.as_measured(float(sample.risks[gain.model]))),
        difference=rounded(gain.value),
        low=low,
        high=high,
        p_value=rounded(gain.p_value),
        broken=len(broken),
        fixed=int(np.count_nonzero(after < before)),
        verdict=verdict,
        m_plan=m_plan,
        m_settle=m_settle,
        first_broken=[problem.ids.text(row) if problem.ids else f"row {row + 1}" for row in broken[:N_BROKEN_NAMED]],
        by_task=by_task,
    )

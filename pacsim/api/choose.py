"""`choose`: from a table of results to a decision."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from pacsim.api.one_look import GROUPINGS, Look, read_evaluation, rounded, scale_of, which_average
from pacsim.api.problem import Problem
from pacsim.api.public import PROGRESS, Column, Columns, File, Names, Number, public
from pacsim.choice.gaps import gaps_to_the_best
from pacsim.choice.plan import planned_size
from pacsim.choice.sample import Sample
from pacsim.choice.scale import UNIT, narrowed_scale
from pacsim.choice.subset import subset_size
from pacsim.choice.winner import redraw, risk_limits
from pacsim.engine.ledger import Ledger
from pacsim.engine.runner import Local, Runner
from pacsim.messages import InputError, Progress
from pacsim.options import COMMANDS
from pacsim.options.choice import ChooseOptions
from pacsim.output.reports.choice import Choice
from pacsim.output.reports.chosen import Model

_DEFAULT_EPS = Fraction(1, 100)


@public(*COMMANDS["choose"], progress=PROGRESS, **GROUPINGS)
def choose(
    problem: str | Problem,
    *,
    eps: Number | None = None,
    delta: Number | None = None,
    cluster: Column | ArrayLike | None = None,
    task: Column | ArrayLike | None = None,
    average: str | None = None,
    range: str | tuple[Number, Number] | None = None,
    test_share: Number | None = None,
    confidence: Number | None = None,
    seed: int | None = None,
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
) -> Choice:
    """Say which model to take, which are tied with it, and how many more examples to plan for.

    Parameters
    ----------
    problem
        What the files in `data` hold, such as "correct" or "scores"; or a `Problem` made from results.
    {options}

    Returns
    -------
    An object whose attributes are the keys of `pacsim choose --json`. It prints as the report, and `pacsim.plot`
    draws it.

    Examples
    --------
    >>> right = {"small": [1, 0, 0, 0] * 50, "large": [1, 1, 1, 0] * 50}
    >>> choice = pacsim.choose(pacsim.Problem.from_scores(right))
    >>> choice.best, choice.score, choice.tied, choice.verdict
    ('large', 0.75, ['large'], 'settled')
    """
    given = dict(locals())
    options = ChooseOptions.parse(given)
    built = read_evaluation(problem, given, progress)
    scale = scale_of(built, options)
    if options.eps is None and not UNIT.holds(scale):
        raise InputError(
            "these results are not on a scale of 0 to 1, so say how far behind the best a model may be, "
            "in their units: --eps VALUE."
        )
    look = Look.at(built, options.eps or _DEFAULT_EPS, scale, options)
    sample = look.sample(options.average)
    if look.is_average_open and look.tasks:
        risks = look.tasks.mean_risks
        if risks[sample.best] > risks.min():
            by_examples, by_tasks = (f"{built.name_of(h)!r} is ahead" for h in (sample.best, int(risks.argmin())))
            raise which_average(by_examples, by_tasks)
    return _decide(look, sample, options, progress)


def _decide(look: Look, sample: Sample, options: ChooseOptions, progress: Progress | None) -> Choice:
    problem = sample.problem
    eps = float(look.setting.eps[0])
    delta = float(options.delta)
    alpha = float(1 - options.confidence)
    gaps = gaps_to_the_best(sample, alpha) if sample.n_models > 1 else None
    redraws = redraw(sample, options.seed, progress)
    limits = risk_limits(sample, alpha)
    scale = narrowed_scale(problem, sample.scale, limits)
    low, high = map(scale.clip, limits)
    ranked = np.lexsort((np.arange(sample.n_models) != sample.best, sample.gaps.clip(min=sample.gaps[sample.best])))
    models = [
        Model(
            name=problem.name_of(h),
            risk=rounded(sample.risks[h]),
            gap_low=rounded(gaps.low[h]) if gaps else None,
            gap_high=rounded(gaps.high[h]) if gaps else None,
            chance_picked=rounded(redraws.chance_picked[h]),
        )
        for h in ranked.tolist()
    ]
    excess_high = max(models[0]["gap_high"] or 0.0, 0.0)
    runner = Runner(Local(None), Ledger(), progress)
    return Choice(
        verdict="settled" if excess_high <= eps else "undecided",
        best=models[0]["name"],
        score=rounded(problem.as_measured(float(sample.risks[sample.best]))),
        tied=[model["name"] for model, h in zip(models, ranked) if not gaps or gaps.is_tied[h]],
        risk=models[0]["risk"],
        risk_corrected=rounded(min(sample.risks[sample.best] + redraws.luck, high)),
        risk_low=rounded(low),
        risk_high=rounded(high),
        excess_high=excess_high,
        m_plan=planned_size(sample, eps, delta, alpha, options.seed),
        m_subset=None if sample.tasks else subset_size(look.setting, delta, options.seed, runner),
        models=models,
        delta=delta,
        **look.facts(sample, scale),
    )

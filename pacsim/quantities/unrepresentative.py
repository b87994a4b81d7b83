"""The chance that some hypothesis's sample loss is more than ε from its risk, and the bound on it."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from pacsim.arrays import Bools, Floats, Ints, slices
from pacsim.formulas.curves import Curve
from pacsim.problems.bands import ROUNDING, bands_of_floats
from pacsim.quantities.quantity import Bound, Chance, Gauge, Horizon, Series, Trials, Truth
from pacsim.rounding import difference, huge_only
from pacsim.spec.numbers import MAX_M
lazy from pacsim.engine.job import Cells
lazy from pacsim.learners.rule import Rule
lazy from pacsim.problems.setting import Setting

_FINEST = 1e-6  # the least ε that the tree's fixed point resolves to within `ROUNDING`


class Unrepresentative(Truth):
    name = "unrepresentative"
    heading = "P(some hypothesis has |L_S(h) − L(h)| > ε)"
    phrase = "the chance of an unrepresentative sample"
    legend = r"$S$ is not $\epsilon$-representative"
    sees_windows = True
    has_gauge = True

    def obstacle(self, setting: Setting, rule: Rule | None) -> str | None:
        if setting.is_mean_under_d:
            return None
        return "it is defined only without --risk and a test distribution other than D"

    def is_zero(self, series: Series, cells: Cells) -> Bools:
        """Where no loss is more than ε from any risk. An empty sample counts as a loss of 0."""
        setting = series.setting
        low, high = setting.problem.hypotheses.span
        farthest = Fraction(max(high, 0)) - Fraction(min(low, 0))
        if setting.family and not setting.noise.is_present:
            return np.array([not setting.family.may_deviate_by(eps) for eps in setting.eps])[cells.e]
        return np.array([eps >= farthest for eps in setting.eps])[cells.e]

    def observation(self, series: Series) -> Chance:
        from pacsim.kernels.statistics import raise_deviations  # which loads Numba
        from pacsim.learners.tree import Tree
        from pacsim.problems.noisy import risks_as_labelled

        setting = series.setting
        problem = series.setting.problem
        risks = risks_as_labelled(setting)
        centres, means, sizes = _centred(setting, risks)
        farthest = np.abs(risks).max()
        allowances = ROUNDING * sizes

        tree = (
            Tree.over(problem.error_sets, problem.n_points) if problem.is_binary and setting.eps[0] >= _FINEST else None
        )

        def largest_deviations(trials: Trials) -> Floats:
            if tree and tree.is_faster(trials.samples.sizes):
                return tree.largest_deviations(trials.samples, means, ROUNDING)
            largest = np.zeros((len(trials.samples.keys), len(trials.samples.sizes)))
            for window in trials.windows():
                members = window.members
                losses = None
                if centres[members].any():
                    losses = difference(window.table, centres[members])
                for part, few in window.by_trials():
                    raise_deviations(
                        few.sums(losses), few.samples.sizes, means[members], allowances[members], largest[part]
                    )
            return largest

        def band(trials: Trials) -> Ints:
            largest = largest_deviations(trials)
            m = trials.samples.sizes
            # An empty sample has loss 0, by the convention that makes all hypotheses tie on it.
            return bands_of_floats(np.where(m > 0, largest / np.maximum(m, 1), farthest), setting.eps)

        return Chance(band, tree.nanoseconds if tree else None)

    def gauge(self, series: Series) -> Callable[[Trials], Gauge]:
        """The largest deviation. It grows with the risk of a hypothesis that looks too good, and else falls."""
        from pacsim.problems.noisy import losses_as_labelled, risks_as_labelled

        setting = series.setting
        risks = risks_as_labelled(setting)

        def gauge(trials: Trials) -> Gauge:
            every = np.arange(len(trials.samples.keys))
            widest = np.zeros(len(every))  # with its sign
            culprits = np.zeros(len(every), int)
            for window in trials.windows():
                gaps = risks[window.members] - window.means()[:, 0]
                member = np.abs(gaps).argmax(axis=1)
                is_wider = np.abs(gaps[every, member]) > np.abs(widest)
                widest[is_wider] = gaps[every, member][is_wider]
                culprits[is_wider] = window.members[member][is_wider]

            def slopes(some: Ints) -> Floats:
                losses = losses_as_labelled(setting, setting.problem.losses.dense(culprits[some]).T)
                return np.sign(widest[some, None]) * losses

            return Gauge(np.abs(widest), slopes, 2 * culprits + (widest > 0))

        return gauge

    def horizon(self, series: Series, e: int, log_delta: float) -> Horizon:
        """Where Hoeffding's inequality and the union bound reach δ.

        Of a large class with few dimensions, only about (2/ε)^VC hypotheses differ by enough to count.
        """
        problem = series.setting.problem
        low, high = problem.hypotheses.span
        ratio = (high - low) / float(series.setting.eps[e])
        log_count = math.log(problem.n_hypotheses)
        if not problem.has_small_table and (dimension := problem.hypotheses.vc_dimension):
            log_count = min(log_count, dimension * math.log(2 * ratio))
        return Horizon(math.ceil(min(MAX_M, (math.log(2) + log_count - log_delta) * ratio * ratio / 2)))


def _centred(setting: Setting, risks: Floats) -> tuple[Floats, Floats, Floats]:
    """For each hypothesis: what to take off its losses if they are huge, and the mean and mean size of the rest."""
    problem = setting.problem
    if problem.is_binary:
        return np.zeros(len(risks)), risks, risks
    centres, means, sizes = np.empty((3, len(risks)))
    for part in slices(len(risks), problem.n_points):
        losses = problem.losses.dense(part).T
        nearest = np.take_along_axis(losses, np.abs(losses - risks[part, None]).argmin(axis=1)[:, None], 1)
        centre = huge_only(nearest, float(setting.eps[0]))
        terms = difference(losses, centre) * problem.distribution.probability
        centres[part] = centre[:, 0]
        means[part] = terms.sum(axis=1)
        sizes[part] = np.abs(terms).sum(axis=1)
    return centres, means, sizes


def _uniform(n_hypotheses: int, eps: Fraction) -> Curve:
    return lambda m: math.log(2 * n_hypotheses) - 2 * float(eps) ** 2 * m


UNREPRESENTATIVE = Unrepresentative()

QUANTITIES = [
    UNREPRESENTATIVE,
    Bound(
        "uniform",
        UNREPRESENTATIVE,
        lambda series, e: _uniform(series.setting.problem.n_hypotheses, series.setting.eps[e]),
        r"$2|\mathcal{H}|\,e^{-2m\epsilon^2}$",
        needs=lambda setting, _: None if setting.problem.has_unit_losses else "it needs losses in [0, 1]",
        from_size=_uniform,
    ),
]

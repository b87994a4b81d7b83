"""A problem under given noise, judged by a given risk, at given values of ε."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from pacsim.arrays import Floats
from pacsim.messages import InputError
from pacsim.problems.census import Census, RiskTable
from pacsim.problems.definition import Definition
from pacsim.problems.family import Family
from pacsim.problems.risk import RISKS
from pacsim.spec.noise import NO_NOISE, Noise
from pacsim.spec.numbers import MAX_M, shown


@dataclass(frozen=True, eq=False)
class Setting:
    """ε is referred to by its position e in the ascending `eps`."""

    problem: Definition
    eps: tuple[Fraction, ...]
    risk_label: str
    noise: Noise
    census: Census
    replacement: bool = True  # whether a sample may hold a point twice
    delta: Fraction | None = None  # for what is stated at a chance of failure: a quantile, or a certificate

    @classmethod
    def of(cls, problem: Definition, eps: tuple[Fraction, ...], risk: str = "mean", noise: Noise = NO_NOISE) -> Setting:
        named = RISKS.parse(risk)
        if isinstance(problem.hypotheses, Family):
            census = problem.hypotheses.census(problem, named, eps)
        else:
            census = RiskTable(problem, named.make(problem), eps)
        return cls(problem, eps, named.label, noise, census)

    def __post_init__(self) -> None:
        if self.problem.is_binary and float(self.eps[-1]) >= 1:
            raise InputError(f"--eps must be below 1 for 0/1 losses, not {shown(self.eps[-1])}.")
        if self.noise.is_present and not self.problem.is_binary:
            raise InputError("--noise flips labels or 0/1 losses, and this problem's losses are real. Leave it out.")
        if not self.noise.is_symmetric and not self.problem.hypotheses.has_labels:
            raise InputError(
                f"--noise pos=,neg= needs binary labels, and {self.problem.label} has none. "
                "Give one rate, or make a label binary with --positive."
            )
        if not self.replacement and not self.problem.distribution.is_uniform:
            raise InputError(
                f"--no-replacement draws from points of equal weight, and {self.problem.label} has "
                f"D = {self.problem.distribution.label}. Leave one of the two out."
            )

    @property
    def label(self) -> str:
        problem, noise = self.problem, self.noise
        parts = [problem.label, problem.distribution.label, problem.risk_distribution.label, self.risk_label]
        if problem.labelled_by:
            parts.append(f"target {problem.labelled_by}")
        if noise.is_present:
            parts.append(f"noise {shown(noise.pos)}/{shown(noise.neg)}")
        if not self.replacement:
            parts.append("without replacement")
        return ", ".join(part for part in dict.fromkeys(parts) if part not in ("uniform", "mean"))

    def at_eps(self, eps: Fraction) -> Setting:
        """The same, with only that ε."""
        other = Setting.of(self.problem, (eps,), self.risk_label, self.noise)
        return replace(other, replacement=self.replacement, delta=self.delta)

    @property
    def largest_sample(self) -> int:
        return MAX_M if self.replacement else self.problem.n_points

    @property
    def family(self) -> Family | None:
        """The class, if it can answer here from its structure."""
        hypotheses = self.problem.hypotheses
        is_known = self.problem.has_own_distribution and self.risk_label == "mean" and self.replacement
        return hypotheses if is_known and isinstance(hypotheses, Family) else None

    @property
    def table(self) -> RiskTable:
        """For what needs an entry for each hypothesis. Where the census will do, ask that."""
        return self.census.table

    @property
    def is_mean_under_d(self) -> bool:
        """Whether a risk is the mean loss under the distribution that samples come from."""
        return self.risk_label == "mean" and self.problem.test_distribution is None

    @property
    def is_plain(self) -> bool:
        """Whether a sample's mean loss estimates the risk that learners are judged by."""
        return self.is_mean_under_d and not self.noise.is_present

    @property
    def is_realizable(self) -> bool:
        return self.is_plain and self.census.has_perfect

    @property
    def flip_rates(self) -> Floats:
        """Each point's chance of a flipped label."""
        positive = self.problem.positive
        if positive is None:
            return np.full(self.problem.n_points, float(self.noise.pos))
        return np.where(positive, float(self.noise.pos), float(self.noise.neg))

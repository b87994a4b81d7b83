"""Chaudhuri, Monteleoni and Sarwate, "Differentially private empirical risk minimization" (2011), algorithms 1 and 2.

Their penalty is Λ‖w‖²/2, so Λ = 2λ here.
"""

import math
from fractions import Fraction

import numpy as np
lazy from scipy.special import ndtri

from pacsim.arrays import Floats
from pacsim.engine.samples import Samples
from pacsim.kernels.draws import OWN_USE
from pacsim.learners.linear import Linear
from pacsim.learners.rule import LEARNERS, Rule
from pacsim.messages import InputError
from pacsim.problems.examples import ZERO_ONE
from pacsim.problems.setting import Setting
from pacsim.spec.named import choice, positive

_CURVATURE = 0.25  # the most that the logistic loss has
_ROUNDING = 1e-12


@LEARNERS.add("perturbed", epsilon=positive(1), lambda_=positive("0.01"), at=choice("output", "objective"))
def _perturbed(setting: Setting, privacy: Fraction, factor: Fraction, at: str) -> Rule:
    """Logistic regression with noise on its output or its objective, so as to be epsilon-differentially private."""
    linear = Linear("perturbed", setting, ("logistic", ZERO_ONE))
    if np.linalg.norm(linear.design, axis=1).max() > 1 + _ROUNDING:
        raise InputError(
            "the learner perturbed is private only if every point has a norm of at most 1. Use scale=ball."
        )
    epsilon = float(privacy)
    strength = 2 * float(factor)

    def at_output(samples: Samples) -> Floats:
        rate = samples.sizes[0] * strength * epsilon / 2
        return linear.minimise(samples, strength / 2) + noise(samples, linear.n_weights) / rate

    def at_objective(samples: Samples) -> Floats:
        m = int(samples.sizes[0])
        total = strength
        left = epsilon - 2 * math.log1p(_CURVATURE / (m * strength))
        if left <= 0:
            total = _CURVATURE / (m * math.expm1(epsilon / 4))
            left = epsilon / 2
        return linear.minimise(samples, total / 2, pulls=noise(samples, linear.n_weights) / (left / 2) / m)

    return linear.rule(at_output if at == "output" else at_objective)


def noise(samples: Samples, n_weights: int) -> Floats:
    """With density in proportion to exp(−‖b‖): a uniform direction, and a gamma length."""
    directions, lengths = np.split(samples.units(OWN_USE, 2 * n_weights), 2, axis=1)
    directions = ndtri(directions)
    return directions * (-np.log(lengths).sum(axis=1) / np.linalg.norm(directions, axis=1))[:, None]

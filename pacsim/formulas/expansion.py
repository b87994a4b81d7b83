"""Exact values of the form Σ c (1 − a)^m with whole coefficients c, as inclusion–exclusion gives them."""

import decimal
import math
from collections.abc import Mapping
from decimal import Decimal

import numpy as np

from pacsim.formulas.curves import Curve, log_powers, pointwise, zero

_NEGLIGIBLE = -60  # ln of a term's size, against a lower bound on the sum


def expansion(coefficients: Mapping[int, int], total: int) -> Curve:
    """Σ coefficients[a] (1 − a / total)^m, for the chance that some error set is missed.

    The signs alternate, so each sum gets as many digits as it can cancel, and 30 more. The sum is at least
    (1 − a / total)^m for the least a.
    """
    terms = sorted((total - a, c) for a, c in coefficients.items() if c)[::-1]
    if not terms:
        return zero
    lead = max(terms[0][0], 1)
    log_sizes = np.array([math.log(abs(c)) for _, c in terms])
    log_ratios = np.array([math.log(rest) - math.log(lead) if rest else -np.inf for rest, _ in terms])
    context = decimal.Context(int(log_sizes.max() / math.log(10)) + 45, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
    bits = 4 * context.prec + total.bit_length() - lead.bit_length()  # huge integers convert slowly, so cut them
    with decimal.localcontext(context):
        bases = np.array([Decimal((rest << bits) // total) for rest, _ in terms]) / Decimal(1 << bits)
    factors = np.array([Decimal(c) for _, c in terms])

    def at(m: int) -> float:
        kept = log_sizes + log_powers(log_ratios, m) > _NEGLIGIBLE
        with decimal.localcontext(context) as local:
            value = sum((factors[kept] * bases[kept] ** m if m else factors).tolist(), Decimal(0))
            local.prec = 22
            return float((+value).ln())

    return pointwise(at)

"""Every learner goes through one harness: its failure against an enumeration of all samples and label flips."""

import math
import statistics
from decimal import Decimal, localcontext
from fractions import Fraction as F
from itertools import product
from typing import NamedTuple

import numpy as np
import pytest
import truth
from hypothesis import given
from hypothesis import strategies as st
from truth import SURE, approx, assert_covers, fraction, only

import pacsim


class Tiny(NamedTuple):
    losses: list  # points by hypotheses
    noise: tuple = (0, 0)
    shifted: bool = False


WEIGHTS, TEST_WEIGHTS, GROUPS, POSITIVE, LEVELS = [5, 3, 2], [1, 1, 8], [0, 0, 1], [1, 0, 1], [1, 2, 2, 3, 1]
REAL = Tiny([[0.1, 0.3, 0, 0.5, 0.3], [0.2, 0, 1, 0.1, 0.3], [0.9, 0.6, 0.1, 0, 0.3]])
SIGNED = Tiny([[0.1, 0.3, -2, 7, 0], [0.2, 0, 4, -9, 0], [-0.3, -0.3, 0.5, 1, 0]])
BINARY = Tiny([[1, 0, 0, 1, 0], [0, 1, 0, 1, 1], [0, 0, 1, 0, 1]])
NOISY, ONE_SIDED = BINARY._replace(noise=(0.2, 0.2)), BINARY._replace(noise=(0.4, 0.1))


class Draws(NamedTuple):
    points: tuple
    flips: tuple
    losses: list  # hypotheses by draws, as the learner sees them
    tiny: Tiny


def mean(values):
    values = list(values)
    return sum(values) / len(values)


def decimal(x):
    return Decimal(x.numerator) / x.denominator if isinstance(x, F) else Decimal(x)


def tilt(values, t):
    values = [decimal(x) for x in values]
    return (mean((decimal(t) * x).exp() for x in values)).ln() / decimal(t) if t else mean(values)


def unshared_tilt(losses, h, t):
    """In the order of the tilted mean, without the terms that every hypothesis has."""
    if not t:
        return mean(losses[h])
    t = decimal(fraction(t))
    return sum((t * decimal(x)).exp() - (t * decimal(min(draw))).exp() for x, draw in zip(losses[h], zip(*losses))) / t


def group_tilt(d, h, t, tau):
    risk = {
        g: tilt([x for x, p in zip(d.losses[h], d.points) if GROUPS[p] == g], tau)
        for g in {GROUPS[p] for p in d.points}
    }
    return tilt([risk[GROUPS[p]] for p in d.points], t)


def superquantile(values, tail):
    return min(c + mean(max(x - c, 0) for x in values) / tail for c in values)


def variance_penalised(values, factor):
    return (
        decimal(mean(values))
        + factor * decimal(statistics.variance(values) / len(values) if len(values) > 1 else 0).sqrt()
    )


def median_of_means(values, blocks):
    return statistics.median(mean(block) for block in np.array_split(np.array(values), min(blocks, len(values))))


def srm(d, h, rademacher=False):
    k, m = LEVELS[h], len(d.points)
    within, confidence = [g for g in range(5) if LEVELS[g] <= k], 6 / (math.pi * k) ** 2 * 0.5
    if not rademacher:
        return mean(d.losses[h]) + math.sqrt(math.log(2 * len(within) / confidence) / (2 * m))
    signs, losses = np.array(list(product([1, -1], repeat=m))), np.array([d.losses[g] for g in within], float)
    average = (signs @ losses.T).max(axis=1).mean() / m
    return mean(d.losses[h]) + 2 * average + 3 * math.sqrt(math.log(2 / confidence) / (2 * m))


def corrected(d, h):
    rate = {1: fraction(d.tiny.noise[0]), 0: fraction(d.tiny.noise[1])}
    seen = [POSITIVE[p] ^ flip for p, flip in zip(d.points, d.flips)]
    return mean(
        ((1 - rate[1 - y]) * x - rate[y] * (1 - x)) / (1 - rate[0] - rate[1]) for x, y in zip(d.losses[h], seen)
    )


SLACK = Decimal("1e-40")


def least(score, slack=SLACK):
    """Equal in 40 digits counts as equal; and so does the documented tolerance, which steep tilts run into."""

    def picks(d):
        scores = [decimal(score(d, h)) for h in range(5)]
        return [s - min(scores) <= abs(min(scores)) / 10**10 + slack for s in scores]

    return picks


def gibbs(eta):
    return lambda d: [F(math.exp(-eta * sum(losses))) for losses in d.losses]


CASES = {
    "erm": (least(lambda d, h: mean(d.losses[h])), [REAL, SIGNED, NOISY, ONE_SIDED, REAL._replace(shifted=True)]),
    **{
        f"tilted:t={t}": (
            least(lambda d, h, t=t: unshared_tilt(d.losses, h, t), slack=0),
            [REAL, SIGNED] + [NOISY] * (abs(t) == 3),
        )
        for t in (-1000, -30, -3, 0, 1e-7, 3, 1000)
    },
    **{
        f"tilted:t={t},tau={tau}": (least(lambda d, h, t=t, tau=tau: group_tilt(d, h, t, tau)), [REAL, SIGNED, BINARY])
        for t, tau in [(5, 0), (0, 4), (-1000, 2), (1000, -1000)]
    },
    "tilted:t=1e-14": (least(lambda d, h: mean(d.losses[h])), [REAL]),
    "superquantile:tail=0.6": (least(lambda d, h: superquantile(d.losses[h], F(3, 5))), [REAL, SIGNED, NOISY]),
    "variance:lambda=2": (least(lambda d, h: variance_penalised(d.losses[h], 2)), [REAL, SIGNED, NOISY]),
    "median-of-means:blocks=2": (least(lambda d, h: median_of_means(d.losses[h], 2)), [REAL, NOISY]),
    "median-of-means:blocks=3": (least(lambda d, h: median_of_means(d.losses[h], 3)), [REAL, SIGNED, NOISY]),
    "srm:delta=0.5": (least(srm), [REAL, SIGNED, NOISY]),
    "srm:delta=0.5,penalty=rademacher": (least(lambda d, h: srm(d, h, True)), [SIGNED, BINARY]),
    "corrected": (least(corrected), [NOISY, ONE_SIDED]),
    "weighted": (
        least(lambda d, h: mean(x * F(TEST_WEIGHTS[p], WEIGHTS[p]) for x, p in zip(d.losses[h], d.points))),
        [REAL._replace(shifted=True), NOISY._replace(shifted=True)],
    ),
    "gibbs:eta=3": (gibbs(3), [REAL, SIGNED, NOISY]),
    "private:epsilon=1": (gibbs(0.5), [REAL, ONE_SIDED]),
}


def enumerate_picks(tiny, picks, m):
    """The chance that each hypothesis is picked."""
    total = np.zeros(5, object)
    rates = [fraction(tiny.noise[1 - label]) for label in POSITIVE]
    for (points, chance), flips in product(truth.samples(WEIGHTS, m), product(range(1 + any(tiny.noise)), repeat=m)):
        chance *= math.prod(rates[p] if flip else 1 - rates[p] for p, flip in zip(points, flips))
        seen = [
            [fraction(1 - tiny.losses[p][h] if f else tiny.losses[p][h]) for p, f in zip(points, flips)]
            for h in range(5)
        ]
        with localcontext(prec=60):
            weights = picks(Draws(points, flips, seen, tiny)) if m else [1] * 5
        total += [chance * F(weight) / sum(weights) for weight in weights]
    return total


def problem_of(tiny):
    extras = {
        "weights": WEIGHTS,
        "groups": GROUPS,
        "levels": LEVELS,
        "test_weights": TEST_WEIGHTS if tiny.shifted else None,
    }
    if tiny.losses is BINARY.losses:
        return pacsim.Problem.from_predictions(np.array(tiny.losses) ^ np.c_[POSITIVE], POSITIVE, **extras)
    return pacsim.Problem.from_losses(tiny.losses, **extras)


def harness(learner, picks, tiny):
    risks = np.array(truth.risks(tiny.losses, TEST_WEIGHTS if tiny.shifted else WEIGHTS))
    excess, sizes = risks - risks.min(), [0, 1, 2, 3] + [4] * (not any(tiny.noise))
    chances = {m: enumerate_picks(tiny, picks, m) for m in sizes}
    options = {"noise": "pos={},neg={}".format(*tiny.noise), "trials": 60_000, "confidence": SURE, "method": "direct"}
    frame = pacsim.run(
        problem_of(tiny), learner=learner, eps="0.01,0.03,0.1,0.3", m=sizes, quantity="failure,excess_risk", **options
    )
    for row in frame.itertuples():
        assert_covers(row, chances[row.m] @ (excess > fraction(row.eps) if row.quantity == "failure" else excess))


@pytest.mark.parametrize("learner", CASES)
def test_learner(learner):
    picks, problems = CASES[learner]
    for tiny in problems:
        harness(learner, picks, tiny)


def test_a_users_own_score():
    harness(lambda losses: losses.max(axis=-1), least(lambda d, h: max(d.losses[h])), REAL)


@pytest.mark.parametrize(
    "wrong", [lambda losses: losses[..., :3].mean(axis=-1), pacsim.scored_by(lambda x: x.mean(axis=-1), ties="first")]
)
def test_the_harness_catches_a_wrong_learner(wrong):
    with pytest.raises(AssertionError, match="is outside"):
        harness(wrong, CASES["erm"][0], REAL)


@pytest.mark.parametrize(
    ("learner", "score"),
    [
        ("superquantile:tail=0.25", lambda x: np.sort(x, axis=-1)[..., -x.shape[-1] // 4 :].mean(axis=-1)),
        (
            "median-of-means:blocks=11",
            lambda x: np.median([b.mean(axis=-1) for b in np.array_split(x, 11, axis=-1)], axis=0),
        ),
        ("variance:lambda=3", lambda x: x.mean(axis=-1) + 3 * np.sqrt(x.var(axis=-1, ddof=1) / x.shape[-1])),
        ("tilted:t=-2", lambda x: np.log(np.exp(-2 * x).mean(axis=-1)) / -2),
        ("erm", lambda x: x.mean(axis=-1)),
    ],
)
@pytest.mark.parametrize("n_points", [50, 20_000])
def test_long_samples_match_plain_numpy_on_the_same_draws(learner, score, n_points):
    problem = pacsim.Problem.from_losses(np.random.default_rng(0).exponential(size=(n_points, 150)))
    frame = pacsim.run(problem, learner=[learner, score], m=[12, 40, 100], quantity="excess_risk", trials=100)
    assert frame["value"][:3].tolist() == frame["value"][3:].tolist()


@pytest.mark.parametrize(("ties", "failure"), [("worst", 1), ("best", 0)])
def test_sums_that_are_equal_as_decimals_tie(ties, failure):
    """Half of all samples of two hold both points, where 0.1 + 0.2 meets 0.3 + 0."""
    problem = pacsim.Problem.from_losses([[0.1, 0.3], [0.2, 0], [0, 1]], weights=[1, 1, 0], test_weights=[0, 0, 1])
    row = only(pacsim.run(problem, m=2, learner=f"erm:ties={ties}", quantity="failure", confidence=SURE))
    assert_covers(row, 0.25 + 0.5 * failure)


def test_rules_that_are_erm_say_so(cli):
    learners = [word for name in ("erm", "tilted:t=-5", "corrected") for word in ("--learner", name)]
    outcome = cli("run", "thresholds", "--noise", 0.2, "--m", 40, "--quantity", "failure", *learners, "-o", "-")
    assert outcome.err.count("is exactly ERM") == 2
    assert len({line.split("ties=random")[1].lstrip('"') for line in outcome.out.splitlines()[1:]}) == 1


@pytest.mark.parametrize(
    ("learner", "tiny", "options", "expected"),
    [
        ("erm", NOISY, {}, {"hoeffding": 10 * math.exp(-100 * (0.6 * 0.5) ** 2 / 2)}),
        ("erm", ONE_SIDED, {}, {}),
        ("erm", SIGNED, {}, {}),
        ("erm", REAL._replace(shifted=True), {}, {}),
        ("erm", REAL, {"risk": "worst-group"}, {}),
        ("median-of-means", REAL, {}, {}),
        ("corrected", ONE_SIDED, {}, {"guarantee": 10 * math.exp(-100 * (0.5 * 0.5 / 1.3) ** 2 / 2)}),
        ("weighted", REAL._replace(shifted=True), {}, {"guarantee": 10 * math.exp(-100 * (0.5 / 4) ** 2 / 2)}),
        ("variance:lambda=2", REAL, {}, {"guarantee": 10 * math.exp(-100 * (0.5 - 1 / math.sqrt(99)) ** 2 / 2)}),
        # The best hypothesis has level 2, up to which there are four.
        (
            "srm",
            REAL,
            {},
            {
                "guarantee": 10
                * math.exp(-50 * (0.5 - math.sqrt(math.log(8 / (6 / (2 * math.pi) ** 2 * 0.05)) / 200)) ** 2)
            },
        ),
        ("weighted", NOISY._replace(shifted=True), {}, {"guarantee": 10 * math.exp(-100 * (0.6 * 0.5 / 4) ** 2 / 2)}),
        ("corrected", ONE_SIDED._replace(shifted=True), {}, {}),
        ("gibbs:eta=0.1", NOISY, {}, {"guarantee": 10 * math.exp(-100 * 0.3**2 / 8) + 5 * math.exp(-1.5)}),
        ("gibbs:eta=0.1", REAL, {}, {"guarantee": 10 * math.exp(-100 / 32) + 5 * math.exp(-2.5)}),
    ],
)
def test_only_bounds_that_hold_are_shown(learner, tiny, options, expected):
    noise = "pos={},neg={}".format(*tiny.noise)
    frame = pacsim.run(problem_of(tiny), learner=learner, noise=noise, eps=0.5, m=100, trials=10, **options)
    bounds = dict(zip(frame["quantity"][1:], frame["value"][1:]))
    assert (bounds.pop("pair_sum", None) is not None) == (learner == "erm")
    assert bounds == approx(expected)


@pytest.mark.parametrize("learner", ["erm", "variance:lambda=5", "srm", "gibbs:eta=0.05", "private", "corrected"])
def test_guarantees_lie_above_the_truth(learner):
    noise = "pos=0.3" if learner == "corrected" else 0.1
    frame = pacsim.run(problem_of(BINARY), learner=learner, noise=noise, eps=0.25, m="1:3000:log12", trials=1000)
    failure, *_, bound = (rows for _, rows in frame.groupby("quantity", sort=False))
    assert (failure["ci_low"].to_numpy() <= bound["value"].to_numpy()).all() and bound["value"].min() < 0.1


@pytest.mark.parametrize("options", [{"noise": 0.1}, {"risk": "tilted:t=2"}])
def test_misleading_needs_the_plain_setting(options):
    with pytest.raises(pacsim.InputError, match="does not apply"):
        pacsim.run("thresholds", quantity="misleading", **options)


@pytest.mark.parametrize("tiny", [REAL, SIGNED, BINARY])
def test_unrepresentative(tiny):
    risks = truth.risks(tiny.losses, WEIGHTS)
    for row in pacsim.run(
        problem_of(tiny), eps="0.1,0.2,0.3", m=[1, 2, 5], quantity="unrepresentative", confidence=SURE
    ).itertuples():
        expected = sum(
            chance
            for points, chance in truth.samples(WEIGHTS, row.m)
            if any(
                abs(mean(fraction(tiny.losses[p][h]) for p in points) - risks[h]) > fraction(row.eps) for h in range(5)
            )
        )
        assert_covers(row, expected)


@given(st.lists(st.lists(st.sampled_from([0, 0.1, 0.2, 0.3, 1]), min_size=4, max_size=4), min_size=3, max_size=3))
def test_other_risks_are_compared_exactly(losses):
    problem = pacsim.Problem.from_losses(losses, weights=WEIGHTS, groups=GROUPS)
    columns = [[fraction(x) for x in np.repeat(column, WEIGHTS)] for column in np.transpose(losses)]
    for risk, of in {
        "worst-group": lambda x: max(mean(x[:8]), mean(x[8:])),
        "superquantile:tail=0.4": lambda x: superquantile(x, F(2, 5)),
        "tilted:t=-900": lambda x: F(round(tilt(x, -900), 15)),
    }.items():
        frame = pacsim.run(problem, risk=risk, eps="0.05:0.5:0.05", m=1, trials=1, quantity="failure")
        assert frame["n_bad"].tolist() == [sum(of(x) > fraction(eps) for x in columns) for eps in frame["eps"]]
        assert frame["best_risk"][0] == approx(float(min(map(of, columns))), abs=1e-12)


@pytest.mark.parametrize(
    ("problem", "options"),
    [
        (problem_of(SIGNED), {"quantity": "uniform"}),
        (
            pacsim.Problem.from_errors([[0, 1], [1, 0]], weights=[1, 0], test_weights=[1, 1]),
            {"quantity": "guarantee", "learner": "weighted"},
        ),
    ],
)
def test_a_bound_is_refused_where_its_proof_fails(problem, options):
    with pytest.raises(pacsim.InputError, match="does not apply"):
        pacsim.run(problem, m=5, **options)


def test_gibbs_draws_independently_across_a_large_class():
    """With shared noise, a hypothesis would always lose to its slightly better twin 64 places on."""
    problem = pacsim.Problem.from_losses([[0] * 64 + [0.2] * 64])
    row = only(pacsim.run(problem, learner="gibbs", eps=0.1, m=1, quantity="failure", confidence=SURE))
    assert_covers(row, 1 / (1 + math.exp(0.2)))


@pytest.mark.parametrize("n_points", [7, 5000])  # counted, and by heaps
def test_both_ways_to_a_superquantile(n_points):
    def worst_fifth(losses):
        return np.sort(losses)[..., -(losses.shape[-1] // 5) :].mean(axis=-1)

    problem = pacsim.Problem.from_losses(np.random.default_rng(0).normal(size=(n_points, 9)))
    options = {"m": [5, 15, 40], "quantity": "excess_risk", "trials": 300}
    ours, plain = (pacsim.run(problem, learner=one, **options) for one in ("superquantile:tail=0.2", worst_fifth))
    assert ours["value"].tolist() == approx(plain["value"].tolist())

"""How often `compare` is wrong at the edge of its claim, and whether its plan comes true."""

import numpy as np

import pacsim
from benchmarks.common import report
from benchmarks.verdicts import without_redraws

EPS = 0.02
N_TABLES = 400
SIZES = 20, 200, 5000
TASK_SHARES = np.array([0.8, 0.1, 0.1])


# Each draws a baseline's scores and then its candidates', which are truly `behind` it, and gives the options to use.
def flips(rng, n, behind, rate=0.2, count=1):
    """The two differ on a share `rate` of the examples."""
    baseline = rng.random((n, 1)) < 0.5
    flipped = rng.random((n, count)) < np.where(baseline, rate + behind, rate - behind)
    return np.c_[baseline, baseline ^ flipped], {}


def rare_flips(rng, n, behind):
    return flips(rng, n, behind, EPS)


def five_candidates(rng, n, behind):
    return flips(rng, n, behind, count=5)


def ratings(rng, n, behind):
    return 1 + 4 * np.c_[rng.beta(4, 1, n), rng.beta(4 - 1.25 * behind, 1 + 1.25 * behind, n)], {"range": "1:5"}


def rare_collapse(rng, n, behind):
    """Nearly always a little better, and sometimes as bad as can be."""
    candidate = np.where(rng.random(n) < 1 - (0.9 - behind) / 0.91, 0, 0.91)
    return np.c_[np.full(n, 0.9), candidate], {}


def clusters(rng, n, behind):
    """Of 1 to 7 examples, which all share a result."""
    scores, _ = flips(rng, n // 4, behind)
    cluster = np.repeat(np.arange(len(scores)), rng.integers(1, 8, len(scores)))
    return scores[cluster], {"cluster": cluster}


def tasks(rng, n, behind):
    """The candidate gains on the large task, and loses on the small ones."""
    counts = np.round(n * TASK_SHARES).astype(int)
    parts = [flips(rng, count, behind + shift)[0] for count, shift in zip(counts, [-0.1, 0.05, 0.05])]
    return np.concatenate(parts), {"task": np.repeat([0, 1, 2], counts), "average": "tasks"}


def no_range(rng, n, behind):
    return np.c_[rng.normal(5, 1, n), 5 - behind + 1 - rng.exponential(1, n)], {}


CASES = [flips, rare_flips, five_candidates, ratings, rare_collapse, clusters, tasks, no_range]


def compared(case, rng, n, behind):
    scores, options = case(rng, n, behind)
    return pacsim.compare(pacsim.Problem.from_scores(scores), baseline="h0", eps=EPS, **options).candidates


def share_with(verdict, case, n, behind):
    rng = np.random.default_rng(n)
    tables = (compared(case, rng, n, behind) for _ in range(N_TABLES))
    return np.mean([any(candidate["verdict"] == verdict for candidate in candidates) for candidates in tables])


def choosing_over_tasks(n):
    """The share of tables on which `choose` is wrong about a rival just past ε."""
    rng = np.random.default_rng(n)
    n_wrong = np.zeros(3)
    risks = {"h0": 0.5, "h1": 0.5 + EPS + 1e-6}
    for _ in range(N_TABLES):
        scores, options = tasks(rng, n, risks["h1"] - risks["h0"])
        with without_redraws():
            choice = pacsim.choose(pacsim.Problem.from_scores(scores), eps=EPS, **options)
        is_within = choice.risk_low <= risks[choice.best] <= choice.risk_high
        n_wrong += choice.verdict == "settled" and choice.best == "h1", "h0" not in choice.tied, not is_within
    return {"rows": n} | {key: f"{count / N_TABLES:.1%}" for key, count in zip(["verdict", "tied", "risk"], n_wrong)}


def main():
    rows = []
    for case in CASES:
        row = {"results": case.__name__.replace("_", " ")}
        for verdict, behind in ("pass", EPS), ("fail", 0):
            row |= {f"{verdict}, {n:,}": f"{share_with(verdict, case, n, behind):.1%}" for n in SIZES}
        m_plan = compared(case, np.random.default_rng(0), SIZES[-1], 0)[0]["m_plan"]
        passes = "" if case is five_candidates else f"{share_with('pass', case, m_plan, 0):.0%}"
        rows.append(row | {"m_plan": m_plan, "level passes there": passes})
    report(f"Wrong verdicts by the number of rows, of {N_TABLES} tables each", rows)
    report("Wrong statements of choose, with --average tasks", [choosing_over_tasks(n) for n in SIZES])

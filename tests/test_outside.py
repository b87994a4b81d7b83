"""Learners that may leave the class, against enumerations of all samples with plain implementations."""

import math
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from sklearn.linear_model import Lasso, LogisticRegression, Ridge, SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from truth import SURE, approx, assert_covers, only

import pacsim
from pacsim import plugins
from pacsim.engine.samples import Samples, trial_keys
from pacsim.learners.linear import SMOOTH, Linear
from pacsim.learners.perturbed import noise
from pacsim.problems.setting import Setting

EPS = 0.07
TWO_CLASSES = np.array([[0, 1, 1, 0], [1, 0, 1, 0], [1, 1, 0, 0]]), np.array([1, 1, 1]) ^ [0, 0, 1]
THREE_CLASSES = np.array([[0, 1, 2, 1], [1, 2, 2, 0], [0, 2, 1, 1]]), np.array([0, 2, 1])
NUMBERS = np.array([[0.0, 1, 0.4, -1], [1, 0, 0.9, 2], [0.5, 0.2, 1.5, 0]]), np.array([0.6, 0.4, 0.7])


def harness(learner, table, predictors, loss=None, sizes=(0, 1, 3, 4)):
    """`predictors` gives, for a sample's points, each possible vector of predictions with its chance."""
    predictions, labels = table
    problem = pacsim.Problem.from_predictions(predictions, labels, loss=loss)
    losses = {None: np.not_equal, "square": lambda a, b: (a - b) ** 2, "absolute": lambda a, b: abs(a - b)}[loss]
    best = losses(predictions.T, labels).mean(axis=1).min()
    options = {"quantity": "failure,excess_risk,optimism", "eps": EPS, "trials": 30_000, "confidence": SURE}
    frame = pacsim.run(problem, learner=learner, m=sizes, **options)
    for m, rows in frame.groupby("m"):
        means = np.zeros(3)
        for sample in map(list, product(range(3), repeat=m)):
            for predictor, chance in predictors(sample, losses(predictions.T, labels).astype(float)):
                own = losses(np.array(predictor), labels)
                values = own.mean() - best > EPS, own.mean() - best, own.mean() - own[sample].sum() / max(m, 1)
                means += chance / 3**m * np.array(values)
        for row in rows.itertuples():
            assert_covers(row, means[["failure", "excess_risk", "optimism"].index(row.quantity)])
    return frame


def erm_picks(sample, losses):
    totals = losses[:, sample].sum(axis=1)
    return np.flatnonzero(np.isclose(totals, totals.min()))


def vote(predictions, weights):
    tallies = [np.bincount(row, weights) for row in predictions]
    outcomes = list(product(*(np.flatnonzero(np.isclose(tally, tally.max())) for tally in tallies)))
    return [(outcome, 1 / len(outcomes)) for outcome in outcomes]


def committee(predictions, parts, losses):
    members = list(product(*(erm_picks(list(part), losses) for part in parts)))
    for picks in members:
        chosen = predictions[:, picks]
        results = [(chosen.mean(axis=1), 1)] if chosen.dtype == float else vote(chosen, np.ones(len(picks)))
        yield from ((predictor, chance / len(members)) for predictor, chance in results)


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize("table", [TWO_CLASSES, THREE_CLASSES], ids=["two", "three"])
def test_majority(table, count):
    def predictors(sample, losses):
        return committee(table[0], np.array_split(np.array(sample, int), count), losses)

    harness(f"majority:of={count}", table, predictors)


@pytest.mark.parametrize(("table", "loss"), [(TWO_CLASSES, None), (THREE_CLASSES, None), (NUMBERS, "square")])
def test_bagging(table, loss):
    def predictors(sample, losses):
        resamples = list(product(product(sample, repeat=len(sample)), repeat=2))
        return ((p, chance / len(resamples)) for parts in resamples for p, chance in committee(table[0], parts, losses))

    harness("bagging:rounds=2", table, predictors, loss, sizes=(0, 1, 2))


@pytest.mark.parametrize(("table", "loss"), [(TWO_CLASSES, None), (THREE_CLASSES, None), (NUMBERS, "square")])
def test_average(table, loss):
    def predictors(sample, losses):
        weights = special.softmax(-1.5 * losses[:, sample].sum(axis=1))
        return [(table[0] @ weights, 1)] if loss else vote(table[0], weights)

    frame = harness("average:eta=1.5", table, predictors, loss)
    assert not loss or frame.query("quantity == 'excess_risk' and m == 1")["ci_high"].item() < 0


@pytest.mark.parametrize(("loss", "power"), [("square", 2), ("absolute", 1)])
def test_star(loss, power):
    predictions, labels = NUMBERS[0] + [[0.013], [0.029], [0.041]] * np.arange(4), NUMBERS[1]

    def predictors(sample, losses):
        picks, shares = erm_picks(sample, losses), np.linspace(0, 1, 20_001)[:, None, None]
        for pick in picks:
            mixed = ((1 - shares) * predictions.T[pick] + shares * predictions.T).transpose(1, 0, 2).reshape(-1, 3)
            yield mixed[(abs(mixed - labels) ** power)[:, sample].sum(axis=1).argmin()], 1 / len(picks)

    harness("star", (predictions, labels), predictors, loss, sizes=(0, 3) if power == 2 else (0,))
    if power == 1:  # a segment's least absolute loss on one example is 0, where it crosses the label
        problem = pacsim.Problem.from_predictions([[0.0, 1], [0, 2]], [0.25, 0.25], loss=loss)
        row = only(pacsim.run(problem, learner="star", m=1, quantity="excess_risk", confidence=SURE))
        assert_covers(row, (0.125 + 0.0625) / 2 - 0.25)


def test_majority_on_a_wide_noisy_class_is_the_plain_vote():
    problem, rng = pacsim.Problem.from_spec("intervals:n=70"), np.random.default_rng(0)
    errors, risks = problem.losses.dense(slice(None)).astype(bool), []
    for noise_rate in 0, 0.1:
        for _ in range(1500):
            seen = errors[rng.integers(70, size=(5, 8))] ^ (rng.random((5, 8, 1)) < noise_rate)
            picks = (seen.sum(axis=1) + rng.random((5, errors.shape[1]))).argmin(axis=1)
            risks.append((errors[:, picks].sum(axis=1) > 2).mean())
    frame = pacsim.run(problem, learner="majority:of=5", m=40, noise=[0, 0.1], quantity="excess_risk", trials=20_000)
    risks = np.reshape(risks, (2, -1))
    assert (abs(frame["value"] - risks.mean(axis=1)) < 4.5 * stats.sem(risks, axis=1)).all()


def fitted_weights(spec, learner, m, count=6, **options):
    """Some samples, and the weights that a learner fits to each, from its losses on every point."""
    problem = pacsim.Problem.from_spec(spec, **options)
    setting, found = Setting.of(problem, (0.1,)), []
    linear = Linear("any", setting, SMOOTH)
    points = np.random.default_rng(0).choice(problem.n_points, (count, m), p=problem.distribution.probability)
    samples = Samples(trial_keys(np.uint64(1), 0, count), (2 * points).astype(np.uint32), np.array([m]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Linear, "rule", lambda self, fit, *_, **__: found.append(fit(samples)))
        pacsim.learners.catalogue.LEARNERS.parse(learner).make(setting)
    return linear.design[points], linear.examples.labels[points], found[0]


@pytest.fixture
def features(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 3)) @ [[1, 0.5, 0], [0, 1, 0], [0, 0, 3]]
    y = x @ [1, -0.5, 0] + rng.normal(size=200)
    pd.DataFrame(x, columns=["a", "b", "c"]).assign(y=y).to_csv(tmp_path / "f.csv", index=False)
    return {"data": tmp_path / "f.csv", "label": "y"}


@pytest.mark.parametrize(
    ("learner", "model"),
    [
        ("ridge:lambda=0.3", Ridge(0.3 * 25, fit_intercept=False)),
        ("ridge:lambda=0", Ridge(1e-12, fit_intercept=False)),
        ("dual:lambda=0.3,passes=200", Ridge(0.3 * 25, fit_intercept=False)),
        ("dual:lambda=0.3,block=4,passes=100", Ridge(0.3 * 25, fit_intercept=False)),
        ("dual:lambda=0.3,block=25,passes=1", Ridge(0.3 * 25, fit_intercept=False)),
        ("lasso:lambda=0.3", Lasso(0.15, fit_intercept=False, tol=1e-12)),
    ],
)
def test_penalised_weights_are_scikit_learns(features, learner, model):
    for spec, options in ("lines", {}), ("linear:grid=3", features):
        for x, y, w in zip(*fitted_weights(spec, learner, 25, **options)):
            assert w == approx(model.fit(x, y).coef_, abs=1e-6)


def test_other_losses(features):
    options = features | {"positive": ">0"}
    for x, y, w in zip(*fitted_weights("linear:grid=3", "ridge:lambda=0.002", 40, **options)):
        assert w == approx(LogisticRegression(alpha=0.16, fit_intercept=False, tol=1e-12).fit(x, y).coef_[0], abs=1e-4)
    for x, y, w in zip(*fitted_weights("lines:loss=huber", "lasso:lambda=0.02", 20)):

        def objective(v, x=x, y=y):
            return special.huber(0.25, x @ v - y).mean() + 0.02 * abs(v).sum()

        assert objective(w) <= optimize.minimize(objective, [0.3, 0.1], method="Nelder-Mead", tol=1e-10).fun + 1e-10


def test_one_pass_of_dual_ascent_is_not_yet_ridge():
    exact, rough = (fitted_weights("lines", name, 25)[2] for name in ("ridge:lambda=0.01", "dual:lambda=0.01,passes=1"))
    assert abs(exact - rough).max() > 0.05


def test_mixup_is_least_squares_on_mixed_pairs():
    shares, weights = special.roots_sh_jacobi(3, 2 * 0.4 - 1, 0.4)  # exact for Beta(0.4, 0.4)
    for x, y, w in zip(*fitted_weights("two-bits", "mixup:alpha=0.4", 12)):
        z = np.c_[x, y]
        mixed = np.concatenate(
            [math.sqrt(a) * (s * z + (1 - s) * z[:, None]).reshape(-1, 3) for s, a in zip(shares, weights)]
        )
        assert w == approx(np.linalg.lstsq(mixed[:, :2], mixed[:, 2])[0], abs=1e-6)


def test_irm_on_two_bits_keeps_the_spurious_one():
    weights = fitted_weights("two-bits:beta1=0.1,beta2=0.3", "irm:lambda=1e5", 2 * 10**6, count=2)[2]
    assert weights == approx(np.array([[0.625, 0.3307]] * 2), abs=0.01)


def test_irm_finds_the_least_objective_on_small_samples():
    grid = np.indices((241, 241)).reshape(2, -1).T / 100 - 1.2
    rng, problem = np.random.default_rng(0), pacsim.Problem.from_spec("two-bits")
    points = rng.choice(16, (30, 60), p=problem.distribution.probability)
    for own, x, y, w in zip(points, *fitted_weights("two-bits", "irm:lambda=30", 60, count=30)):
        predictions, total = np.vstack([w, grid]) @ x.T, 0
        for is_in in own < 8, own >= 8:
            gaps = (predictions - y)[:, is_in]
            total = total + (gaps**2).mean(axis=1) + 30 * (2 * gaps * predictions[:, is_in]).mean(axis=1) ** 2
        assert total[0] <= total.min() + 1e-9


def test_perturbed_has_the_papers_noise(features):
    options, count = features | {"positive": ">0"}, 1500
    lengths = np.linalg.norm(noise(Samples(trial_keys(np.uint64(3), 0, 20_000), None, None), 4), axis=1)
    assert stats.kstest(lengths, stats.gamma(4).cdf).pvalue > 1e-3

    plain, private = (
        fitted_weights("linear:grid=3", name, 50, count, **options)[2]
        for name in ("ridge:lambda=0.05", "perturbed:epsilon=2,lambda=0.05")
    )
    assert (
        stats.kstest(np.linalg.norm(private - plain, axis=1), stats.gamma(4, scale=2 / (50 * 0.1 * 2)).cdf).pvalue
        > 1e-3
    )

    # At the minimum the gradient is 0, which gives the noise back. The second λ is too small, and is raised.
    for factor, strength, left in (0.05, 0.1, 1 - 2 * math.log(1.05)), (0.001, 0.25 / (50 * math.expm1(0.25)), 0.5):
        x, y, w = fitted_weights("linear:grid=3", f"perturbed:lambda={factor},at=objective", 50, count, **options)
        slopes = special.expit(np.einsum("tij,tj->ti", x, w)) - y
        b = -np.einsum("ti,tij->tj", slopes, x) - 50 * strength * w
        assert stats.kstest(np.linalg.norm(b, axis=1), stats.gamma(4, scale=2 / left).cdf).pvalue > 1e-3
        assert abs(b.mean(axis=0)).max() < 5 * b.std() / math.sqrt(count)


def test_a_linear_learner_end_to_end():
    problem = pacsim.Problem.from_spec("lines:n=4,outliers=0.25")
    x, y, clean = problem.hypotheses.examples.design, problem.hypotheses.examples.labels, problem.groups == 0
    weights = [
        Ridge(0.5 * 3, fit_intercept=False).fit(x[s], y[s]).coef_ for s in map(list, product(range(4), repeat=3))
    ]
    excess = ((weights @ x.T - y)[:, clean] ** 2).mean(axis=1) - pacsim.describe(problem)["best_risk"]
    failure, mean = pacsim.run(
        problem, learner="ridge:lambda=0.5", m=3, quantity="failure,excess_risk", confidence=SURE
    ).itertuples()
    assert_covers(failure, (excess > 0.05).mean())
    assert_covers(mean, excess.mean())


def test_a_mean_past_its_assumed_range_has_no_upper_limit(caplog):
    wild = pacsim.learner(lambda x, y, rng: lambda new: np.full(len(new), 1e3 * (rng.random() < 0.1)), name="wild")
    row = only(pacsim.run("lines", learner=wild, m=2, quantity="excess_risk", trials=500, jobs=1))
    assert row.ci_low < 1e5 < row.ci_high == math.inf
    assert "nothing bounds" in caplog.text


@pytest.mark.parametrize(
    ("problem", "learner", "mend"),
    [
        (pacsim.Problem.from_errors([[0, 1], [1, 0]]), "majority", "predictions"),
        ("lines", "majority", "bagging"),
        ("intervals", "star", "lines"),
        ("intervals", "ridge", "lines, two-bits and linear"),
        ("lines", "perturbed", "loss=logistic"),
        ("lines:loss=absolute", "dual", "loss=square"),
        ("random", DecisionTreeClassifier(), "coordinates"),
        ("thresholds:n=10^30", "majority", "up to n="),
        ("thresholds", DecisionTreeClassifier, "such as SVC()"),
        ("thresholds", pacsim.learner(lambda x, y: lambda new: 2 * (new[:, 0] > 9) - 1), "must return labels"),
    ],
)
def test_a_learner_that_lacks_something_says_what_would_work(problem, learner, mend):
    with pytest.raises(pacsim.InputError, match=mend):
        pacsim.run(problem, learner=learner, m=30, trials=5)


@pacsim.learner
def lowest_positive(x, y):
    cut = x[y == 1].min(initial=np.inf)
    return lambda new: new[:, 0] >= cut


def test_a_users_function_and_an_estimator_have_their_exact_failure():
    options = {"eps": 0.1, "quantity": "failure", "trials": 1500, "confidence": SURE, "jobs": 1}
    assert_covers(only(pacsim.run("thresholds", learner=lowest_positive, m=12, **options)), 0.89**12)
    # On two points, one class is seen or both are. Logistic regression cannot fit one.
    assert_covers(
        only(pacsim.run("thresholds:n=2", learner=LogisticRegression(alpha=1e-4), m=3, **options | {"trials": 400})),
        0.25,
    )
    row = only(pacsim.sample_size("thresholds", learner=lowest_positive, **options | {"confidence": 0.99}))
    assert row.m_low <= 26 <= row.m_high
    assert abs(row.m - 26) <= 4


def test_coordinates():
    def seen(spec):
        found = []
        pacsim.run(spec, learner=pacsim.learner(lambda x, y: lambda new: found.append(new) or 0), m=50, trials=1)
        return found[-1].tolist()

    assert seen("intervals:n=3") == [[0], [1], [2]]
    assert seen("rectangles:n=2") == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert seen("conjunctions:d=2,k=1") == [[0, 0], [1, 0], [0, 1], [1, 1]]


def test_bytes_do_not_depend_on_the_processes():
    unseeded = pacsim.learner(lambda x, y: lambda new: np.random.random(len(new)) < 0.5, name="coin")
    learners, before = [make_pipeline(StandardScaler(), SGDClassifier()), unseeded], np.random.get_state()[1].copy()
    one, two = (
        pacsim.run("thresholds", learner=learners, m=20, quantity="excess_risk", trials=320, jobs=j) for j in (1, 2)
    )
    assert one.equals(two)
    assert (np.random.get_state()[1] == before).all()


PLUGIN = """
import pacsim
from sklearn.tree import DecisionTreeClassifier

tree = DecisionTreeClassifier(max_depth=2)
cuts = pacsim.Problem.from_functions(range(9), [lambda x, t=t: x >= t for t in range(9)], lambda x: x >= 4)

@pacsim.learner(name="Ours")
def ours(X, y):
    return lambda new: new[:, 0] >= 4

@pacsim.learner
def broken(X, y):
    return open("no such file")
"""


def test_a_plugin_serves_commands_and_experiment_files(cli):
    Path("my.py").write_text(PLUGIN)
    outcome = cli(
        "run", "cuts", "--plugin", "my.py", "--learner", "ours", "--quantity", "failure", "--jobs", 1, "-o", "r.csv"
    )
    assert "1,000 trials" in outcome.err
    assert pd.read_csv("r.csv").groupby("learner")["value"].max().to_dict() == {"Ours": 0}
    Path("e.toml").write_text('[[run]]\nproblem = "cuts"\nlearner = "tree"\nm = 9\ntrials = 20\noutput = "e.csv"')
    assert "unknown" in cli("experiment", "e.toml", status=2).err
    cli("experiment", "e.toml", "--plugin", "my.py")
    assert "tree" in set(pd.read_csv("e.csv")["learner"])
    Path("e.toml").write_text('plugin = "my.py"\n' + Path("e.toml").read_text())
    assert "plugin" in cli("experiment", "e.toml", status=2).err


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_exception_shows_the_users_own_traceback(cli, jobs):
    Path("my.py").write_text(PLUGIN)
    text = cli(
        "run", "thresholds", "--plugin", "my.py", "--learner", "broken", "--trials", 999, "--jobs", jobs, status=1
    ).err
    assert 'return open("no such file")' in text
    assert "FileNotFoundError" in text
    assert text.count('File "') == 1


def test_changed_code_never_resumes(tmp_path, monkeypatch):
    def digest(helper, constant):
        (tmp_path / "beside.py").write_text(f"CUT = {helper}")
        (tmp_path / "my.py").write_text(f"import beside\nK = {constant}\ndef fit(X, y):\n    return beside.CUT + K")
        monkeypatch.delitem(sys.modules, "beside", raising=False)
        with plugins.loaded([tmp_path / "my.py"]):
            return plugins.code_digest(plugins.NAMES["fit"])

    digest(1, 1)
    assert digest(1, 1) == digest(1, 1) not in (digest(2, 1), digest(1, 2))


def test_a_slow_learner_gets_fewer_trials_unless_they_are_given(caplog, monkeypatch):
    monkeypatch.setattr("pacsim.study.budget._MOST_NANOSECONDS", 1)
    caplog.set_level("INFO", "pacsim")
    options = {"learner": ["erm", "ridge"], "m": [5, 10], "quantity": "excess_risk"}
    assert pacsim.run("lines", **options)["trials"].tolist() == [100_000, 100_000, 1000, 1000]
    assert "gets 1,000 trials at each of 2 sizes" in caplog.text
    assert pacsim.run("lines", trials=2000, **options)["trials"].tolist() == [2000] * 4

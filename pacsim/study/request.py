"""Everything that `run` and `sample-size` are both asked, checked once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import Any

from pacsim.engine.effort import Effort
from pacsim.files import check_output
from pacsim.learners.catalogue import parse_learners
from pacsim.learners.fitted import FittedLearner
from pacsim.learners.rule import Rule
from pacsim.messages import InputError, Progress, counted, listing, log, unknown
from pacsim.methods.catalogue import METHODS
from pacsim.methods.method import Method
from pacsim.options.data import DataOptions
from pacsim.options.option import one_or_more
from pacsim.options.study import WORST_CASE, StudyOptions, WorkerOptions
from pacsim.problems.build import as_given
from pacsim.problems.definition import Definition
from pacsim.problems.risk import RISKS
from pacsim.problems.setting import Setting
from pacsim.problems.weighing import inputs_of, weighed
from pacsim.quantities.catalogue import Asked, parse_quantities
from pacsim.spec.named import Named

_NAMED = 4  # hypotheses, in the note on a reading


@dataclass(frozen=True)
class Request:
    settings: list[Setting]
    learners: list[Named[Rule]]
    quantities: Asked | None  # none for the defaults
    methods: list[Method]
    effort: Effort
    confidence: float
    seed: int
    workers: WorkerOptions
    check: bool
    witness: Path | None
    given: frozenset[str]  # the names of the options that the user has set

    @property
    def has_own_effort(self) -> bool:
        return bool(self.given & {"trials", "precision"})

    @property
    def has_fitted_learner(self) -> bool:
        return any(isinstance(learner, FittedLearner) for learner in self.learners)

    def at_deltas(self, deltas: Sequence[Fraction]) -> Request:
        """With each setting once for each δ."""
        return replace(self, settings=[replace(setting, delta=delta) for setting in self.settings for delta in deltas])

    @classmethod
    def parse(cls, problems: Any, given: Mapping[str, Any]) -> Request:
        options = StudyOptions.parse(given)
        quantities = parse_quantities(options.quantity).with_bounds_solved() if options.quantity else None
        specs = [spec.lower() for spec in (*options.dist, options.target) if isinstance(spec, str)]
        if quantities and (options.check or WORST_CASE in specs):
            quantities = quantities.with_truths()
        for name in options.method:
            if name not in METHODS:
                raise unknown("method", name, METHODS)
        if options.witness:
            check_output(options.witness, inputs_of(given), (".csv",))
        precision = float(options.precision) if options.precision else None
        return cls(
            learners=parse_learners(options.learner),
            quantities=quantities,
            methods=[METHODS[name] for name in options.method],
            effort=Effort(options.most_trials, precision, float(1 - options.confidence)),
            confidence=float(options.confidence),
            seed=options.seed,
            workers=WorkerOptions.parse(given),
            check=options.check,
            witness=options.witness,
            given=frozenset(name for name, value in given.items() if value is not None),
            settings=_settings(
                problems, options, DataOptions.parse(given), given.get("progress")
            ),  # last, since it may take seconds
        )


def _settings(problems: Any, options: StudyOptions, data: DataOptions, progress: Progress | None) -> list[Setting]:
    risks = dict.fromkeys(RISKS.parse(risk).label for risk in options.risk)
    built: dict[tuple[str, ...], Definition] = {}
    for item in one_or_more(problems, "problem"):
        given = as_given(item, data, progress)
        for problem in (weighed(given, dist, options.target) for dist in options.dist):
            built[problem.label, problem.distribution.label, problem.risk_distribution.label] = problem
    settings = []
    for problem, risk in product(built.values(), risks):
        clean = Setting.of(problem, options.eps, risk)
        settings += [
            replace(clean, noise=noise, replacement=options.replacement is not False) for noise in options.noise
        ]
        if problem.is_worst_case:
            _check_search(settings[-1])
        if problem.digest:
            log.info(reading_note(clean))
    if any(problem.digest and problem.distribution.label != WORST_CASE for problem in built.values()):
        log.info("The table's rows stand in for the population, so these answers are conditional on them.")
    return settings


def _check_search(setting: Setting) -> None:
    faults = {
        "--no-replacement": not setting.replacement,
        f"the test distribution of {setting.problem.label}": setting.problem.test_distribution is not None,
        f"--risk {setting.risk_label}": setting.risk_label != "mean",
    }
    for fault in (fault for fault, is_present in faults.items() if is_present):
        raise InputError(
            f"the worst case is for independent draws and the mean risk under D, so it cannot go with {fault}."
        )


def reading_note(setting: Setting) -> str:
    problem = setting.problem
    risks = setting.table.risks
    best = problem.name_of(int(risks.excess.argmin()))
    sizes = f"{counted(problem.n_points, 'row')}, {counted(problem.n_hypotheses, 'hypothesis', 'hypotheses')}"
    names = [problem.name_of(h) for h in range(min(problem.n_hypotheses, _NAMED))]
    sizes += f" ({listing(names)}{', …' if problem.n_hypotheses > _NAMED else ''})"
    result = f"risk {risks.best:.4g}"
    if problem.measure == "score" and setting.risk_label == "mean":
        result = f"score {problem.as_measured(risks.best):.4g}"
    return f"Read {problem.label}: {'; '.join([sizes, *problem.reading])}. Best: {best}, {result}."

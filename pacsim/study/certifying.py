"""From a request to the rows of `certify`: which certificates apply, and measuring them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pacsim.arrays import Ints
from pacsim.certificates.catalogue import defaults
from pacsim.certificates.certificate import Certificate
from pacsim.certificates.job import QUANTITIES, CertificatesJob, Certifier
from pacsim.certificates.violation import Violation
from pacsim.engine.effort import Effort
from pacsim.engine.job import Estimates
from pacsim.engine.runner import Runner
from pacsim.messages import InputError, each_note_once, listing, log
from pacsim.methods.direct.structure import StructureRoute, family_learner
from pacsim.methods.task import Measurement, Task
from pacsim.output.schema import CERTIFY_COLUMNS, VIOLATED
from pacsim.problems.setting import Setting
from pacsim.quantities.means import RISK
from pacsim.quantities.quantity import Series, Truth
from pacsim.spec.named import is_named_by
from pacsim.spec.numbers import MAX_HELD_M
from pacsim.study.budget import effort_for
from pacsim.study.plan import MOST_UNASKED_SET_UP, rules_of
from pacsim.study.request import Request
from pacsim.study.result import conclude
from pacsim.study.rows import value_rows
from pacsim.study.worst.cases import Case, searches_of
from pacsim.study.worst.witness import witness_columns


class Pass(NamedTuple):
    """The certificates that see the same samples: those of one learner in one setting."""

    series: Series[Truth]  # of the learner's risk
    certificates: list[Certificate]
    by_structure: bool


def plan_passes(request: Request, setting: Setting, named: Sequence[Certificate] | None, sizes: Ints) -> list[Pass]:
    """One that is named must apply to some learner. Of the defaults, what does not apply is left out."""
    _check_setting(setting)
    every = [Series(RISK, setting, label, rule) for label, rule in rules_of(request, setting).items()]
    for certificate in named or ():
        obstacles = [_obstacle(certificate, series) for series in every]
        if all(obstacles):
            raise InputError(
                f"{certificate.name} does not apply to {every[0].learner} on {setting.label}: {obstacles[0]}."
            )
    passes = [
        _pass(series, [one for one in named or defaults() if not _obstacle(one, series)], not named) for series in every
    ]
    if sizes[-1] > MAX_HELD_M and not all(one.by_structure for one in passes):
        raise InputError(f"certificates are sampled only up to m = {MAX_HELD_M:,}, not {sizes[-1]:,}. Lower --m.")
    for series in (one.series for one in passes if not one.certificates):
        log.info(f"None of these certificates applies to {series.learner}, so it is left out.")
    return [one for one in passes if one.certificates]


def _check_setting(setting: Setting) -> None:
    problem = setting.problem
    if setting.risk_label != "mean" or problem.test_distribution:
        raise InputError(f"a certificate is about the mean loss under D, unlike {setting.label}. Use run.")
    if not problem.has_unit_losses:
        low, high = problem.hypotheses.span
        raise InputError(
            f"certificates need losses in [0, 1], and those of {problem.label} run from {low:g} to {high:g}."
        )


def _obstacle(certificate: Certificate, series: Series) -> str | None:
    assert series.rule is not None
    if certificate.learner and not is_named_by(series.learner, certificate.learner):
        return f"it is for the learner {certificate.learner}"
    return certificate.obstacle(series.setting, series.rule)


def _pass(series: Series[Truth], certificates: list[Certificate], are_defaults: bool) -> Pass:
    """A family's structure tells only a pick's risk and its mistakes, but needs no table."""
    problem, family = series.setting.problem, series.setting.family
    if family and not problem.has_small_table and StructureRoute().applies(series) and not problem.is_worst_case:
        needing = [one for one in certificates if one.needs]
        is_table_slow = not family.has_table or family.build_nanoseconds > MOST_UNASKED_SET_UP
        if needing and are_defaults and is_table_slow:
            log.info(f"Left out {listing(one.name for one in needing)}: that needs the table of a large class.")
        if not needing or (are_defaults and is_table_slow):
            return Pass(series, [one for one in certificates if not one.needs], True)
    if not problem.hypotheses.has_table and family:
        raise InputError(f"cannot certify {series.learner} on {series.setting.label}: {family.too_large()}")
    problem.hypotheses.tabulate()
    return Pass(series, certificates, False)


class _Measured(NamedTuple):
    series: Series
    certificates: list[Certificate]
    measurement: Measurement
    columns: dict[str, Any]


def certify_all(request: Request, passes: list[Pass], sizes: Ints, runner: Runner) -> pd.DataFrame:
    cases: list[Case] = []
    every: list[_Measured] = []
    for one in passes:
        effort = effort_for(request, one.series, sizes.tolist())
        if one.series.setting.problem.is_worst_case:
            every += _measure_worst(request, runner, one, sizes, effort, cases)
        else:
            every.append(_measure(request, runner, one, sizes, effort))
    n_claims = sum(measured.measurement.cells.n_cells for measured in every) // len(QUANTITIES)
    rows = pd.concat([_rows(request, measured, request.effort.alpha / n_claims) for measured in every])
    return conclude(request, rows, CERTIFY_COLUMNS, (measured.series for measured in every), cases)


def _measure(request: Request, runner: Runner, one: Pass, sizes: Ints, effort: Effort) -> _Measured:
    series = one.series
    assert series.rule is not None
    certifier = Certifier(
        series.setting, series.rule, one.certificates, family_learner(series) if one.by_structure else None
    )
    series.routes.append("structure" if one.by_structure else "whole_samples")
    task = Task(series, request.seed, runner)
    (measurement,) = task.finish(certifier, [CertificatesJob(certifier, sizes, task.direct_stream)], effort)
    if effort.precision and (measurement.estimates.half_width > effort.precision).any():
        log.warning(
            f"{series.label}: some cells reached the cap of {effort.trials:,} trials before the precision. "
            "The intervals still hold; raise --trials to narrow them."
        )
    return _Measured(series, one.certificates, measurement, {})


def _measure_worst(
    request: Request, runner: Runner, one: Pass, sizes: Ints, effort: Effort, cases: list[Case]
) -> Iterator[_Measured]:
    """Each certificate has its own hardest case at each size. Those are added to the list."""
    narrow = replace(request, learners=[learner for learner in request.learners if learner.label == one.series.learner])
    for certificate in one.certificates:
        truth: Series[Truth] = replace(one.series, quantity=Violation(certificate))
        (search,) = searches_of(narrow, runner, truth, effort)
        found = search.hardest(search.survey(sizes), sizes)
        with each_note_once():
            for m, (candidate, _) in zip(sizes.tolist(), found):
                series = replace(search.subject.series(candidate), quantity=RISK)
                cases.append(Case(narrow, series.setting, candidate, truth, m=m))
                measured = _measure(request, runner, Pass(series, [certificate], False), np.array([m]), effort)
                yield measured._replace(columns=witness_columns(cases[-1], len(cases)))


def _rows(request: Request, measured: _Measured, alpha: float) -> pd.DataFrame:
    """A verdict rests on limits at that α, which is the run's, shared among all its claims."""
    measurement = measured.measurement
    assert measurement.at_level is not None
    certificate_of, quantity_of = np.divmod(measurement.cells.e, len(QUANTITIES))
    at_one_eps = measurement._replace(cells=measurement.cells._replace(e=np.zeros_like(certificate_of)))
    wider: Estimates = measurement.at_level(alpha)
    is_violated = (quantity_of == 0) & (wider.low > float(measured.series.setting.delta or 0))
    return value_rows(request, measured.series, at_one_eps).assign(
        eps=np.nan,
        n_bad=None,
        quantity=np.array(QUANTITIES)[quantity_of],
        certificate=np.array([one.name for one in measured.certificates], object)[certificate_of],
        verdict=np.where(is_violated, np.array(VIOLATED, object), np.array(None)),
        **measured.columns,
    )

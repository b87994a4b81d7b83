"""`race`: one round of a race from the results so far, or many replays on a complete table."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from pacsim.api.one_look import require_results
from pacsim.api.problem import Problem
from pacsim.api.public import PROGRESS, Column, Columns, File, Names, Number, public
from pacsim.choice.racing.live import LiveRace
from pacsim.choice.racing.replay import replay as replayed
from pacsim.data.examples import read_examples
from pacsim.data.so_far import SoFar, read_so_far
from pacsim.engine.ledger import Ledger
from pacsim.engine.runner import Local, Runner
from pacsim.messages import InputError, Progress, counted, listing, log, unknown
from pacsim.options import COMMANDS
from pacsim.options.choice import DEFAULT_REPLAYS, RaceCommandOptions, RaceOptions
from pacsim.options.data import ResultsOptions
from pacsim.options.option import flag_of
from pacsim.output.reports.replay import Replay
from pacsim.output.reports.standing import Standing
from pacsim.output.text import spreadsheet
from pacsim.problems.build import build
from pacsim.problems.definition import MEASURES
from pacsim.problems.setting import Setting
from pacsim.problems.tables.catalogue import TABLE_PROBLEMS, expected_of
from pacsim.study.request import reading_note

_ONLY_FOR_REPLAYS = ("common", "columns", "label", "labels")


@public(*COMMANDS["race"], progress=PROGRESS)
def race(
    problem: str | Problem,
    *,
    models: Names | None = None,
    replay: bool | None = None,
    trials: Number | None = None,
    eps: Number | None = None,
    delta: Number | None = None,
    range: str | tuple[Number, Number] | None = None,
    baseline: str | None = None,
    against: str | None = None,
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
) -> Standing | Replay:
    """Say how a race stands and what to evaluate next, or what races on a complete table would cost.

    To evaluate models from Python, `Race` is simpler.

    Parameters
    ----------
    problem
        What the files in `data` hold, such as "correct" or "scores". A replay also takes a `Problem`.
    {options}

    Returns
    -------
    An object whose attributes are the keys of `pacsim race --json`. It prints as the report, and `pacsim.plot` draws a
    replay.

    Examples
    --------
    >>> right = {"small": [1, 0, 0, 0] * 500, "large": [1, 1, 1, 0] * 500}
    >>> replay = pacsim.race(pacsim.Problem.from_scores(right), replay=True, trials=100)
    >>> replay.wrong, replay.share < 0.05
    (0.0, True)
    """
    given = dict(locals())
    command = RaceCommandOptions.parse(given)
    options = RaceOptions.parse(given)
    reading = ResultsOptions.parse(given)
    if eps is None and options.range[1] - options.range[0] > 1:
        log.warning(f"A model may be {float(options.eps)} behind, in the results' own units. --eps changes that.")
    if command.replay:
        return _replay(problem, command, options, reading, progress)
    return _round(problem, command, options, reading, progress)


def _replay(
    problem: str | Problem,
    command: RaceCommandOptions,
    options: RaceOptions,
    reading: ResultsOptions,
    progress: Progress | None,
) -> Replay:
    built = build(problem, reading, progress=progress)
    require_results(built)
    if built.provenance.has_splits:
        raise InputError(f"the rows of {built.label} are splits, which overlap, and a race needs examples. Use choose.")
    setting = Setting.of(built, (options.eps,))
    log.info(reading_note(setting))
    models = {built.name_of(h): h for h in range(built.n_hypotheses)}
    if len(models) < built.n_hypotheses:
        raise InputError(f"two models of {built.label} have one name. Give each its own.")
    if command.models:
        names = _with_baseline(command.models, options)
        for name in names:
            if name not in models:
                raise unknown("model", name, models)
        models = {name: models[name] for name in names}
    return replayed(
        setting, models, options, command.trials or DEFAULT_REPLAYS, Runner(Local(None), Ledger(), progress)
    )


def _round(
    problem: str | Problem,
    command: RaceCommandOptions,
    options: RaceOptions,
    reading: ResultsOptions,
    progress: Progress | None,
) -> Standing:
    if not (command.models and reading.examples):
        raise InputError(
            "a race needs --models A,B,… and --examples FILE, with every example's id. To see what one would cost on a "
            "complete table, pass --replay."
        )
    kind = TABLE_PROBLEMS.parse(problem).name if isinstance(problem, str) else None
    if kind not in MEASURES:
        raise InputError(f"a race reads its results from files, as one of: {listing(MEASURES)}.")
    idle = [key for key in _ONLY_FOR_REPLAYS if key in reading.given()] + (["trials"] if command.trials else [])
    if idle:
        raise InputError(f"{flag_of(idle[0])} is only for --replay. Leave it out.")
    expects = expected_of(kind, reading)
    examples, _ = read_examples(reading.examples, reading.id or next(iter(reading.long), None))
    live = LiveRace(_with_baseline(command.models, options), examples, options, not expects.higher_is_better)
    so_far = read_so_far(reading, expects, _numbered(live.models), progress)
    n_results = _enter(live, so_far)
    log.info(
        f"Read {counted(len(examples), 'example')} ({listing(examples, 3)}), and {counted(n_results, 'result')} for "
        f"{counted(len(live.models), 'model')} ({listing(live.models, 4)})."
    )
    standing = live.standing(MEASURES[kind])
    _refuse_a_misspelt_model(standing, so_far)
    return standing


def _refuse_a_misspelt_model(standing: Standing, so_far: SoFar) -> None:
    """A stranger that has answered just what some model is still asked for is that model."""
    wanted = defaultdict(set)
    for model, example in standing.next:
        wanted[model].add(example)
    racing = _numbered(model["name"] for model in standing.models)
    for file, stranger, examples, _ in so_far.reported:
        if stranger not in racing and wanted:
            answered = {so_far.examples[example] for example in examples.tolist()}
            if lacking := [model for model, its in wanted.items() if its == answered]:
                raise InputError(
                    f"{file} has results of {stranger!r}, which does not race, on just the examples that "
                    f"{listing(map(repr, lacking))} lacks. Spell it as in --models."
                )


def _with_baseline(models: Sequence[str], options: RaceOptions) -> Sequence[str]:
    if options.baseline is None or options.baseline in models:
        return models
    if options.baseline.casefold() in map(str.casefold, models):
        raise unknown("model for --baseline,", options.baseline, models)
    return [*models, options.baseline]


def _numbered(names: Iterable[str]) -> dict[str, int]:
    """Also as the file of pairs spells a name that a spreadsheet would take for a formula."""
    numbers = {name: number for number, name in enumerate(names)}
    return {spreadsheet(name): number for name, number in numbers.items()} | numbers


def _enter(live: LiveRace, so_far: SoFar) -> int:
    """Returns how many results were of this race."""
    model_numbers = _numbered(live.models)
    place_of = _numbered(live.examples)
    places = np.array([place_of.get(f"{so_far.task}/{name}", place_of.get(name, -1)) for name in so_far.examples], int)
    n_entered = 0
    n_foreign = 0
    foreign = ""
    for file, model, examples, results in so_far.reported:
        is_known = (places[examples] >= 0) & (model in model_numbers)
        if not is_known.all():
            n_foreign += int(np.count_nonzero(~is_known))
            foreign = foreign or f"{model!r} on example {so_far.examples[examples[is_known.argmin()]]!r} in {file}"
        if is_known.any():
            n_entered += int(np.count_nonzero(is_known))
            try:
                live.enter_many(model_numbers[model], places[examples[is_known]], results[is_known])
            except InputError as error:
                raise InputError(f"in {file}, {error}") from None
    if n_foreign and not n_entered:  # or a loop would pay for the same pairs for ever
        raise InputError(
            f"no result is of this race's models and examples. There is {foreign}. Check --models and --examples, or "
            "name the columns with --long EXAMPLE,MODEL,VALUE."
        )
    if n_foreign:
        log.warning(f"Left out {counted(n_foreign, 'result')} of other models or examples, such as {foreign}.")
    return n_entered

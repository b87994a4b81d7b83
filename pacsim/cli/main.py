"""The commands."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import pacsim
from pacsim.cli.console import say, show_notes, tell
from pacsim.cli.flags import with_flags, with_plugins
from pacsim.cli.process import as_process
from pacsim.cli.progress import progress_meter
from pacsim.cli.questions import error_text
from pacsim.messages import InputError
from pacsim.options.figure import FIGURE_ENDINGS, SAMPLE_ENDINGS
from pacsim.plugins import users_traceback
from pacsim.status import BAD_INPUT, FAULT
lazy from pacsim.api.experiment import make_experiments
lazy from pacsim.api.plot import draw_results
lazy from pacsim.api.show import draw_show
lazy from pacsim.cli.deliver import deliver_figure, deliver_report, deliver_table
lazy from pacsim.figures.selection import filtered, with_parameters
lazy from pacsim.learners.catalogue import LEARNERS
lazy from pacsim.learners.catalogue import plugged_in as plugged_in_learners
lazy from pacsim.output.description import description_text
lazy from pacsim.output.slack import slack_text
lazy from pacsim.output.stored import gathered
lazy from pacsim.problems.build import PROBLEMS, TABLE_PROBLEMS, plugged_in, problems_and_files

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

_PROBLEM_HELP = "See `pacsim problems`. Files of results follow the problem, as in: correct logs/*.jsonl"


def _output_option(text: str) -> Any:
    return typer.Option("-o", "--output", metavar="FILE", help=f"{text} It can be repeated.")


Problems = Annotated[list[str] | None, typer.Argument(metavar="PROBLEM... [FILE...]", help=_PROBLEM_HELP)]
ProblemAndFiles = Annotated[list[str], typer.Argument(metavar="PROBLEM [FILE...]", help=_PROBLEM_HELP)]
OneProblem = Annotated[str, typer.Argument(metavar="PROBLEM", help="See `pacsim problems`.")]
Outputs = Annotated[list[str] | None, _output_option("A .csv, .tex or figure, or - for standard output.")]
FigureFiles = Annotated[list[Path] | None, _output_option("A PDF, SVG or PNG.")]
SampleFiles = Annotated[list[Path] | None, _output_option("A PDF, SVG, PNG or GIF.")]
ReportFiles = Annotated[list[Path] | None, _output_option("Also write a .md, .csv, .tex or figure.")]
RaceFiles = Annotated[list[Path] | None, _output_option("A .csv for the next pairs. Or the report, as for choose.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Show no progress.")]


def _with_files(arguments: list[str] | None, options: dict[str, Any]) -> tuple[list[str] | None, dict[str, Any]]:
    """The problems, and the options with the files that follow the problems added to --data."""
    problems, files = problems_and_files(arguments or [])
    return problems or None, options | {"data": [*files, *(options["data"] or [])]}


def _one_with_files(arguments: list[str], options: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    problems, options = _with_files(arguments, options)
    if not problems or len(problems) > 1:
        raise InputError("this command takes one problem, and then any files.")
    return problems[0], options


def _show_version(asked: bool) -> None:
    if asked:
        say(f"pacsim {pacsim.__version__}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Measure how often ERM fails on a finite class, and set it beside the PAC bounds."""
    show_notes()


@app.command()
@with_plugins
@with_flags
def run(problems: Problems, outputs: Outputs = None, quiet: Quiet = False, **options: Any) -> None:
    """Estimate the chance of failure over a grid of ε and m, beside its bounds."""
    deliver_table(pacsim.run, *_with_files(problems, options), outputs, quiet)


@app.command("sample-size")
@with_plugins
@with_flags
def sample_size(problems: Problems = None, outputs: Outputs = None, quiet: Quiet = False, **options: Any) -> None:
    """Find the m that a learner really needs, beside the m that each bound demands."""
    deliver_table(pacsim.sample_size, *_with_files(problems, options), outputs, quiet)


@app.command()
@with_plugins
@with_flags
def certify(problems: Problems, outputs: Outputs = None, quiet: Quiet = False, **options: Any) -> None:
    """Measure how often bounds computed from the sample are violated, and how tight they are."""
    deliver_table(pacsim.certify, *_with_files(problems, options), outputs, quiet)


@app.command()
@with_plugins
@with_flags
def choose(
    arguments: ProblemAndFiles,
    outputs: ReportFiles = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Say which model to take, which are tied with it, and how many more examples to plan for."""
    deliver_report(pacsim.choose, *_one_with_files(arguments, options), outputs, as_json, quiet)


@app.command()
@with_plugins
@with_flags
def compare(
    arguments: ProblemAndFiles,
    outputs: ReportFiles = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Say whether any model is worse than a baseline. Exits 0 if all pass, 3 if any fails, and otherwise 4."""
    deliver_report(pacsim.compare, *_one_with_files(arguments, options), outputs, as_json, quiet)


@app.command()
@with_plugins
@with_flags
def race(
    arguments: ProblemAndFiles, outputs: RaceFiles = None, as_json: AsJson = False, quiet: Quiet = False, **options: Any
) -> None:
    """Find a good model with few evaluations. Exits 4 while it is undecided, and 3 for a gate that fails."""
    deliver_report(pacsim.race, *_one_with_files(arguments, options), outputs, as_json, quiet)


@app.command()
@with_plugins
@with_flags
def plot(
    tables: Annotated[list[Path], typer.Argument(metavar="CSV...", help="Results of run, sample-size or certify.")],
    outputs: FigureFiles = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Draw results. Without -o, the figure is a PDF beside the first CSV."""
    paths = outputs or [tables[0].parent / f"{tables[0].stem}.pdf"]
    deliver_figure(lambda: draw_results(tables, options), paths, tables, FIGURE_ENDINGS, quiet)
    if options["kind"] == "slack":
        say(slack_text(filtered(with_parameters(gathered(tables)), options["where"] or [])))


@app.command()
@with_flags
def show(problem: OneProblem, outputs: SampleFiles = None, quiet: Quiet = False, **options: Any) -> None:
    """Draw a sample on thresholds, intervals or rectangles. Without -o, in sample.pdf."""
    deliver_figure(lambda: draw_show(problem, options), outputs or [Path("sample.pdf")], [], SAMPLE_ENDINGS, quiet)


@app.command()
@with_plugins
@with_flags
def experiment(
    files: Annotated[list[Path], typer.Argument(metavar="FILE.toml...")], quiet: Quiet = False, **options: Any
) -> None:
    """Make the tables and figures that experiment files describe."""
    with progress_meter(quiet) as progress:
        made = make_experiments(files, options, progress)
    tell(f"Wrote {', '.join(map(os.path.normpath, made.outputs))}.")
    sys.exit(made.exit_status)


@app.command()
@with_plugins
@with_flags
def describe(arguments: ProblemAndFiles, as_json: AsJson = False, quiet: Quiet = False, **options: Any) -> None:
    """Show how a problem was read, its size and its risks."""
    problem, options = _one_with_files(arguments, options)
    with progress_meter(quiet) as progress:
        summary = pacsim.describe(problem, progress=progress, **options)
    say(json.dumps(summary, indent=2) if as_json else description_text(summary))


@app.command()
@with_plugins
def problems() -> None:
    """List every problem, with its parameters at their defaults."""
    say(f"Built in:\n{PROBLEMS.manual()}\n")
    say(f"From files, named after the problem or with --data:\n{TABLE_PROBLEMS.manual()}")
    if plugged_in():
        say(f"\nFrom plug-ins: {', '.join(plugged_in())}")


@app.command()
@with_plugins
def learners() -> None:
    """List every learner, with its parameters at their defaults."""
    say(f"Ties are random, worst, best or first.\n{LEARNERS.manual()}")
    if plugged_in_learners():
        say(f"\nFrom plug-ins: {', '.join(plugged_in_learners())}")


def execute() -> None:
    """Run the command in sys.argv. Ends by raising SystemExit."""
    try:
        try:
            app(prog_name="pacsim")
        except Exception as error:
            if text := users_traceback(error):
                tell(text)
                sys.exit(FAULT)
            raise
        finally:
            sys.stdout.flush()
    except InputError as error:
        tell(error_text(error, sys.argv[1:]))
        sys.exit(BAD_INPUT)
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        sys.exit(FAULT)
    except (OSError, MemoryError) as error:
        tell(f"Error: {str(error) or 'out of memory'}")
        sys.exit(FAULT)


def main() -> None:
    with as_process():
        execute()

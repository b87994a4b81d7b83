"""The public functions: their signatures, their docstrings and their examples."""

import doctest
import inspect
import re
import typing

import pytest

import pacsim
from pacsim.options import COMMANDS
from pacsim.options.option import declared

FUNCTIONS = [getattr(pacsim, name) for name in pacsim.__all__ if inspect.isfunction(getattr(pacsim, name))]
FUNCTIONS += [getattr(pacsim.Problem, name) for name in dir(pacsim.Problem) if name.startswith("from_")]
FUNCTIONS.append(pacsim.Race.__init__)
each_function = pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)


@each_function
def test_every_parameter_is_named_typed_and_documented(function):
    hints = typing.get_type_hints(function)
    for name, parameter in inspect.signature(function).parameters.items():
        if name == "self":
            continue
        assert parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        assert typing.Any not in (hints[name], *typing.get_args(hints[name]))
        assert re.search(rf"^{name}\n    \S", function.__doc__, re.MULTILINE), name


@each_function
def test_the_example_holds(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(function.__doc__, {"pacsim": pacsim}, function.__name__, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


@pytest.mark.parametrize("command", COMMANDS)
def test_python_takes_every_option_of_the_command(command):
    assert set(declared(*COMMANDS[command])) <= set(inspect.signature(getattr(pacsim, command)).parameters)


@pytest.mark.parametrize(
    ("call", "meant"),
    [
        (lambda: pacsim.run("thresholds", trails=5), "trials"),
        (lambda: pacsim.sample_size(hypotheses=5, epz=0.1), "eps"),
        (lambda: pacsim.sample_size(hypotheses=5, quantity="Hoefding"), "hoeffding"),
        (lambda: pacsim.describe("thresholds", esp=0.1), "eps"),
        (lambda: pacsim.plot("r.csv", styl="icml"), "style"),
        (lambda: pacsim.Problem.from_errors([[0]], weight=[1]), "weights"),
        (lambda: pacsim.Problem.from_predictions([[0]], [0], group=[1]), "groups"),
        (lambda: pacsim.Problem.from_spec("errors", weights="w"), "weight"),
    ],
)
def test_a_misspelt_word_gets_a_suggestion(call, meant):
    with pytest.raises(pacsim.InputError, match=f"Did you mean '{meant}'"):
        call()

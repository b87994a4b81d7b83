"""The kinds of table, and what the reader is to expect of each."""

from pacsim.messages import InputError
from pacsim.options.data import DataOptions, Expects
from pacsim.options.option import flag_of
from pacsim.problems.definition import Definition
from pacsim.spec.named import Catalogue

TABLE_PROBLEMS: Catalogue[Definition] = Catalogue("problem")

_LABELS = ("label", "labels", "positive")
_NUMBERS = Expects("numbers", unused=_LABELS, hint="For numeric predictions of a label, use predictions:loss=square.")
_FEATURES = Expects(
    "features", unused=("long", "value", "common", "repeats", "examples"), hint="It is for a table of results."
)
EXPECTS = {
    "errors": Expects("zero-one", higher_is_better=False),
    "correct": Expects("zero-one", higher_is_better=True),
    "losses": _NUMBERS._replace(higher_is_better=False),
    "scores": _NUMBERS._replace(higher_is_better=True),
    "predictions": Expects("classes", unused=("repeats",), hint="Choose one try with --rows."),
    "stumps": _FEATURES,
    "conjunctions": _FEATURES,
    "linear": _FEATURES,
}


def expected_of(name: str, options: DataOptions) -> Expects:
    expects = EXPECTS[name]
    for key in options.given():
        if key in expects.unused:
            raise InputError(f"the problem {name} has no use for {flag_of(key)}. {expects.hint}")
    return expects

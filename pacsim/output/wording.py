"""What figures and LaTeX tables call things: words and symbols in place of specifications, and users' own names."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import pandas as pd

from pacsim.messages import InputError, listing
from pacsim.options.figure import NameOptions
from pacsim.options.study import WORST_CASE
from pacsim.output.schema import is_sample_size
from pacsim.output.text import GREEK, PLAIN_ERM, noise_text, target_text
from pacsim.quantities.catalogue import QUANTITIES, TRUTHS
from pacsim.spec.named import is_named_by, parameters_of
lazy from pacsim.learners.catalogue import LEARNERS
lazy from pacsim.problems.build import PROBLEMS, TABLE_PROBLEMS
lazy from pacsim.problems.distribution import DISTRIBUTIONS
lazy from pacsim.problems.risk import RISKS

SPECS = ("problem", "distribution", "test_distribution", "learner", "risk")

_WORDS = {
    "learner": {
        "erm": "ERM",
        "tilted": "tilted ERM",
        "superquantile": "superquantile ERM",
        "variance": "variance-penalised ERM",
        "median-of-means": "median of means",
        "srm": "SRM",
        "corrected": "noise-corrected ERM",
        "weighted": "weighted ERM",
        "gibbs": "Gibbs",
        "private": "exponential mechanism",
        "tightest": "tightest fit",
        "majority": "majority of ERMs",
        "average": "exponential weights",
        "irm": "IRM",
        "dual": "dual ascent",
        "perturbed": "perturbed ERM",
    },
    "problem": {"all-functions": "all functions", "two-bits": "two bits", "hypotheses": "any class"},
    "distribution": {WORST_CASE: "hardest found", "zipf": "Zipf", "dirichlet": "Dirichlet"},
    "test_distribution": {},
    "risk": {"worst-group": "worst group"},
}
_PHRASES = {"ties": "{} ties", "at": "noise on the {}", "penalty": "{} penalty", "of": "{} voters", "loss": "{} loss"}
_PHRASES |= {"blocks": "{} blocks", "rounds": "{} rounds", "epsilon": "privacy {}", "column": "{}"}
_OWN_NAMES = ("name", "data")  # parameters that name a thing better than its kind does
_NAMELESS_KINDS = ("errors", "correct", "losses", "scores", "predictions", "custom", "functions")
_READING = ("label", "labels", "ignore", "keep", "header", "transpose", "long", "id", "columns", "common", "levels")
_SYMBOLS = {"eps": "ε", "distribution": "D", "n_hypotheses": "|H|", "test_distribution": "tested under"} | GREEK
_PANEL_KEYS = ("eps", "delta", "m")
_MATHS = re.compile(r"(?<!\\)(\$.+?(?<!\\)\$)")


def symbol(column: str) -> str:
    key = column.rpartition(".")[2]
    return _SYMBOLS.get(key, key)


def _catalogue(column: str, label: str) -> Any:
    """These load Numba, so they wait until a label has parameters."""
    if column == "learner":
        return LEARNERS
    if column == "problem":
        return TABLE_PROBLEMS if "sha" in parameters_of(label) else PROBLEMS
    return RISKS if column == "risk" else DISTRIBUTIONS


def _telling_parameters(column: str, labels: list[str]) -> dict[str, set[str]]:
    """For each name: the parameters that some label of that name has away from their defaults."""
    telling: dict[str, set[str]] = {label.partition(":")[0]: set() for label in labels}
    for label in labels:
        given = {key for key, value in parameters_of(label).items() if (key, value) != ("ties", "random")}
        if given:
            telling[label.partition(":")[0]] |= given - _catalogue(column, label).at_default(label)
    return telling


def _number(text: str) -> str:
    return "−" + text[1:] if re.match(r"-\d", text) else text


class Wording:
    """For one table of results. All that it returns has passed through `escape`, apart from intended maths."""

    def __init__(
        self, rows: pd.DataFrame, options: NameOptions, escape: Callable[[str], str], among: pd.DataFrame | None
    ) -> None:
        """Each old name must be found `among` those rows. Without them, one that is not found is passed over."""
        self.escape, self.mathtext = escape, options.mathtext
        self.labels = {column: [label for label in rows[column].unique() if label] for column in SPECS}
        self.telling = {column: _telling_parameters(column, labels) for column, labels in self.labels.items()}
        self.names_learners = not rows["learner"].isin(["", PLAIN_ERM]).all()
        self.is_of_sizes = is_sample_size(rows)
        names = _names(rows if among is None else among)
        self.renamed: dict[str, str] = {}
        self._uses: dict[tuple[str, tuple[str, ...]], Counter[str]] = {}  # how many labels read alike
        for cuts in options.rename:
            found = [(old, new) for old, new in cuts if any(is_named_by(name, old) for name in names)]
            self.renamed.update(found[:1])
            if not found and among is not None:
                raise InputError(f"--rename finds no {cuts[-1][0]!r} in these results. They have {listing(names)}.")
        self.names_learners |= any(self._old_name(label) for label in self.labels["learner"])

    def own(self, text: str) -> str:
        """A user's title or name."""
        parts = _MATHS.split(text) if self.mathtext else [text]
        return "".join(part if i % 2 else self.escape(part) for i, part in enumerate(parts))

    def _old_name(self, label: str) -> str | None:
        return max((old for old in self.renamed if is_named_by(label, old)), key=len, default=None)

    def spec(self, column: str, label: str) -> str:
        """Parameters that say nothing are left out, unless two labels would then read alike."""
        for hidden in (*_READING, "sha"), ("sha",):
            if (column, hidden) not in self._uses:
                self._uses[column, hidden] = Counter(self._spec(column, other, hidden) for other in self.labels[column])
            text = self._spec(column, label, hidden)
            if self._uses[column, hidden][text] < 2:
                return text
        return self._spec(column, label, ())

    def _spec(self, column: str, label: str, hidden: tuple[str, ...]) -> str:
        name, given = label.partition(":")[0], parameters_of(label)
        if not given or not re.fullmatch(r"[\w-]+", name):  # a user's own name, whatever it holds
            name, given = label, {}
        shown = {key: value for key, value in given.items() if key in self.telling[column].get(name, given)}
        shown = {key: value for key, value in shown.items() if key not in hidden}
        if old := self._old_name(label):
            alike = [parameters_of(other) for other in self.labels[column] if self._old_name(other) == old]
            shown = {key: value for key, value in shown.items() if len({one.get(key) for one in alike}) > 1}
            head = self.own(self.renamed[old])
        else:
            head = _WORDS[column].get(name, name)
            if given_name := next((shown.pop(key) for key in _OWN_NAMES if key in shown), None):
                head = given_name if name in _NAMELESS_KINDS else f"{head} on {given_name}"
            head = self.escape(head)
        return ", ".join([head, *(self.parameter(key, value) for key, value in shown.items())])

    def parameter(self, key: str, value: str) -> str:
        """Of a specification or of a setting."""
        key = key.rpartition(".")[2]
        if f"{key}={value}" in self.renamed:
            return self.own(self.renamed[f"{key}={value}"])
        if key == "noise" and (rates := parameters_of(f":{value}")):
            return f"noise {rates['pos']} on positives, {rates['neg']} on negatives"
        return self.escape(_PHRASES.get(key, symbol(key) + " = {}").format(_number(value)))

    def setting(self, column: str, value: Any) -> str:
        """One column's part of a title."""
        if pd.isna(value):
            return ""
        text = f"{value:.12g}" if isinstance(value, float) else str(value)
        if column == "sampling":
            return "without replacement" if text == "subset" else "with replacement"
        if column == "labelled_by" and text:
            return "hardest target found" if text == WORST_CASE else self.escape(target_text(text))
        if not text or column not in SPECS:
            return text and self.parameter(column, text)
        words = self.spec(column, text)
        if column in ("problem", "learner") or self._old_name(text):
            return words
        return f"{words} risk" if column == "risk" and "," not in words else f"{symbol(column)}: {words}"

    def quantity(self, name: str) -> str:
        if name in self.renamed:
            return self.own(self.renamed[name])
        return QUANTITIES[name].legend if name in QUANTITIES else self.own(name)

    def solved_for_eps(self, label: str) -> str:
        """From the label of a bound on failure."""
        textbook = QUANTITIES["exponential"].legend
        if textbook in label:
            return label.replace(textbook, r"$\ln(|\mathcal{H}|/\delta)/m$")
        return label + self.escape(", solved for ε")

    def certificate(self, name: str) -> str:
        if old := self._old_name(name):
            return self.own(self.renamed[old])
        share = parameters_of(name).get("fraction") if name.startswith("holdout:") else None
        return self.own(f"holdout {share}" if share else name)

    def truth(self, name: str) -> str:
        """In a title."""
        return self.own(self.renamed.get(name, name.replace("_", " ")))

    def series(self, quantity: str, learner: str) -> str:
        """Where learners are compared, what is measured goes by the learner's name."""
        if not (learner and self.names_learners):
            return self.quantity(quantity)
        name = self.spec("learner", learner)
        if quantity in self.renamed or quantity not in TRUTHS:
            return f"{self.quantity(quantity)} for {name}"
        return name

    def legend(self, quantity: str, learner: str) -> str:
        """Like `series`. It also names ERM's tie rule, and on an axis of sample sizes says what a size is for."""
        name = self.series(quantity, learner)
        if quantity in self.renamed or self._old_name(learner):
            return name
        if self.is_of_sizes and quantity == "failure" and not self.names_learners:
            name = "needed by ERM"
        return f"{name} (random ties)" if learner == PLAIN_ERM and quantity in TRUTHS and "ties" not in name else name


def _names(rows: pd.DataFrame) -> list[str]:
    """All that can be renamed."""
    names = [
        name
        for column in ("quantity", "certificate", *SPECS)
        if column in rows
        for name in rows[column].unique()
        if name
    ]
    pairs = [f"{key}={value}" for name in names for key, value in parameters_of(name).items()]
    pairs += [f"{key}={value:.12g}" for key in _PANEL_KEYS if key in rows for value in rows[key].unique()]
    pairs += [f"noise={noise_text(*rates)}" for rates in set(zip(rows["noise_pos"], rows["noise_neg"]))]
    return list(dict.fromkeys(names + pairs))

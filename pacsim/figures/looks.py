"""How axes are named, and how series are told apart where learners or settings are compared."""

from collections.abc import Iterator
from itertools import chain, count, cycle

import numpy as np
import pandas as pd
from matplotlib.colors import hsv_to_rgb, to_hex, to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from pacsim.figures.colours import (
    BLUE,
    DASH_DOT,
    DASHED,
    DOTTED,
    GREEN,
    LONG_DASHES,
    ORANGE,
    PURPLE,
    SHORT_DASHES,
    SKY,
    USUAL_LOOKS,
    VERMILION,
    Look,
)
from pacsim.figures.style import literal
from pacsim.output.schema import once_for_all_learners
from pacsim.output.text import PLAIN_ERM
from pacsim.output.wording import Wording, symbol
from pacsim.quantities.catalogue import QUANTITIES, TRUTHS

Key = tuple[str, str, str]  # a series: its quantity, learner and variant

# After Okabe and Ito's come some of Paul Tol's.
_COLOURS = (VERMILION, BLUE, GREEN, PURPLE, ORANGE, SKY, "black", "#882255", "#999933", "#332288", "#44AA99", "#777777")
_SHADE = 0.6
MARKERS = "so^DPX*h"
_DASHES = ((0, (7, 1.5, 2.5, 1.5)), SHORT_DASHES, LONG_DASHES, DOTTED, DASH_DOT, DASHED)

_AXIS_LABELS = {
    "m": "sample size $m$",
    "eps": r"accuracy $\epsilon$",
    "delta": r"chance of failure $\delta$",
    "n_hypotheses": r"size of the class $|\mathcal{H}|$",
    "log10_hypotheses": r"$\log_{10}|\mathcal{H}|$",
    "noise": "flip rate",
}


def axis_label(column: str) -> str:
    if "/" in column:
        return literal(" / ".join(symbol(part.strip()) for part in column.split("/")))
    return _AXIS_LABELS.get(column, literal(symbol(column)))


def band_swatch() -> tuple[Patch, Line2D]:
    """For the legend: a line within its band."""
    return Patch(color=BLUE, alpha=0.25, linewidth=0), Line2D([], [], color=BLUE, linewidth=0.8)


def colours() -> Iterator[str]:
    yield from _COLOURS
    for i in count():  # the golden ratio keeps each new hue away from the earlier ones
        yield to_hex(tuple(hsv_to_rgb((i * 0.618034 % 1, 0.75, 0.45 + 0.15 * (i % 3)))))


class Palette:
    """A look for each series: the same in every panel, and in a colour that no other series has."""

    def __init__(self, rows: pd.DataFrame, wording: Wording) -> None:
        rows = once_for_all_learners(rows).sort_values("side", key=lambda side: side != "", kind="stable")
        self.wording = wording
        self.names_variants = rows["variant"].nunique() > 1
        self.looks: dict[Key, Look] = {}
        self.taken: set[str] = set()
        every = zip(rows["quantity"], rows["learner"], rows["variant"])
        # What goes by a learner's name is one series, whichever quantity a panel shows of it.
        by_name: dict[tuple[str, str], Key] = {}
        self.same_as = {
            key: by_name.setdefault((wording.series(*key[:2]), key[2]), key) for key in dict.fromkeys(every)
        }
        keys = list(by_name.values())
        keys.sort(key=lambda key: key[1] != PLAIN_ERM or key[0] not in TRUTHS)  # ERM takes the first colour
        self.markers, self.dashes = cycle(MARKERS), cycle(_DASHES)
        for key in keys:
            if self._keeps_its_look(key) and to_hex(USUAL_LOOKS[key[0]].colour) not in self.taken:
                self._give(key, USUAL_LOOKS[key[0]])
        for key in keys:
            if key not in self.looks:
                self._give(key, self._new_look(key))

    def _keeps_its_look(self, key: Key) -> bool:
        quantity, learner, _ = key
        return quantity in USUAL_LOOKS and not self.names_variants and not (learner and self.wording.names_learners)

    def _new_look(self, key: Key) -> Look:
        quantity, learner, variant = key
        usual = USUAL_LOOKS.get(quantity, Look("", None))
        # A bound is a darker shade of the series that it belongs to.
        owners = [look for other, look in self.looks.items() if other[1:] == (learner, variant) and look.marker]
        is_owned = quantity not in TRUTHS and quantity in QUANTITIES and owners
        shades = [to_hex(tuple(_SHADE * np.array(to_rgb(owners[0].colour))))] if is_owned else []
        colour = next(colour for colour in chain(shades, colours()) if to_hex(colour) not in self.taken)
        if quantity in TRUTHS:
            used = {look.marker for look in self.looks.values()}
            return Look(colour, marker=next((one for one in MARKERS if one not in used), next(self.markers)))
        return Look(colour, next(self.dashes) if usual.dashes is None or quantity == "guarantee" else usual.dashes)

    def _give(self, key: Key, look: Look) -> None:
        quantity, learner, variant = key
        label = ", ".join(
            filter(None, [self.wording.legend(quantity, learner), variant if self.names_variants else ""])
        )
        self.looks[key] = look._replace(label=f" {label}" if label.startswith("_") else label)  # or a legend hides it
        self.taken.add(to_hex(look.colour))

    def __call__(self, quantity: str, learner: str, variant: str) -> Look:
        return self.looks[self.same_as[quantity, learner, variant]]

"""The figure that users get: how it saves, shows itself, and lets their own lines into its legend."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
lazy from matplotlib import pyplot

from pacsim.figures.style import TRUE_TYPE, applied
from pacsim.options.figure import STYLES

_MOST_COLUMNS = 4


class PaperFigure(Figure):
    """Keeps its style when it is saved, and leaves the date out so that the bytes repeat."""

    style = STYLES["paper"]
    animation: Callable[[], bytes] | None = None  # makes it as a GIF, if it can be one

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._entries: dict[str, Any] = {}
        self._seen_labels: set[str] = set()
        self._legend_options: dict[str, Any] = {}

    def _labelled(self) -> dict[str, Any]:
        return {label: artist for ax in self.axes for artist, label in zip(*ax.get_legend_handles_labels())}

    def legend_below(self, entries: dict[str, Any]) -> Legend:
        self._entries, self._seen_labels = entries, set(self._labelled())
        return self.legend()

    def legend(self, *args: Any, **options: Any) -> Legend:
        """Given no entries, it makes pacsim's legend again, with whatever has been drawn with a label since."""
        if args or {"handles", "labels"} & options.keys() or not self._entries:
            self._entries = {}
            return super().legend(*args, **options)
        added = {label: artist for label, artist in self._labelled().items() if label not in self._seen_labels}
        self._entries, self._legend_options = self._entries | added, options
        self._seen_labels.update(added)
        for columns in range(min(_MOST_COLUMNS, len(self._entries)), 0, -1):  # as many as fit
            self.legends.clear()
            placed: dict[str, Any] = {"loc": "outside lower center", "ncols": columns} | options
            with applied(self.style):
                legend = super().legend(list(self._entries.values()), list(self._entries), **placed)
                if legend.get_window_extent().width <= 0.98 * self.bbox.width:
                    break
        return legend

    def draw(self, renderer: Any) -> None:
        if self._entries and self.legends:
            if all(ax.get_legend() for ax in self.axes):  # the user has put a legend in its place
                self.legends.clear()
            elif self._labelled().keys() - self._seen_labels:
                self.legend(**self._legend_options)
        super().draw(renderer)

    def savefig(self, fname: Any, **options: Any) -> None:
        """The `savefig.*` settings that the user has changed go before the style's."""
        settings = matplotlib.rcParams.find_all(r"^savefig\.")
        changed = {key: value for key, value in settings.items() if value != matplotlib.rcParamsDefault[key]}
        kind = options.get("format") or Path(str(fname)).suffix[1:].lower() or settings["savefig.format"]
        self._save(fname, kind, changed, options)

    def render(self, kind: str) -> bytes:
        """In the style alone, so that a command gives the same figure for everyone."""
        buffer = io.BytesIO()
        self._save(buffer, kind, {}, {"format": kind})
        return buffer.getvalue()

    def _save(self, fname: Any, kind: str, settings: dict[Any, Any], options: dict[str, Any]) -> None:
        if kind == "gif" and self.animation:
            (fname.write if hasattr(fname, "write") else Path(fname).write_bytes)(self.animation())
            return
        if undated := {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind):
            options.setdefault("metadata", undated)
        with applied(self.style), matplotlib.rc_context(settings):
            super().savefig(fname, **options)

    def _ipython_display_(self) -> None:
        """A notebook shows a cell's value, and then every open figure. So showing this one closes it."""
        from IPython.display import display

        size = {"image/png": {"width": round(100 * self.get_figwidth())}}
        display({"image/png": self.render("png"), "text/plain": repr(self)}, raw=True, metadata=size)
        if "inline" in matplotlib.get_backend():
            pyplot.close(self)


def handed_over(figure: Any, ax: Axes | None) -> Figure:
    """To a Python user, whose own `savefig` and `plt.show()` must then work."""
    matplotlib.rcParams.update(TRUE_TYPE)
    if ax is not None:
        return figure
    pyplot.draw_if_interactive()  # this picks the backend, whose settings must outlast the next line
    with matplotlib.rc_context({"figure.max_open_warning": 0}):
        return pyplot.figure(FigureClass=lambda *args, **options: figure)  # type: ignore[arg-type]

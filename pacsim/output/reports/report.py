"""A report: findings that print as sentences and tables, for the terminal, Markdown, LaTeX and spreadsheets."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import pandas as pd

from pacsim.output.results import csv_bytes
from pacsim.output.text import Column, aligned, latex, markdown, paragraph, printable, spreadsheet
from pacsim.status import SUCCESS

Quote = Callable[[str], str]  # for a user's own text

_NAMED = 8  # in a sentence


class Content(NamedTuple):
    findings: Sequence[str]
    tables: Sequence[Sequence[Column]] = ()
    notes: Sequence[str] = ()
    subject: str = ""  # what was evaluated, for a report that is read away from the command that made it


@dataclass(frozen=True, repr=False)
class Report(ABC):
    """Its attributes are the keys of --json. It prints as the report, and a notebook shows it so."""

    @abstractmethod
    def content(self, quote: Quote, is_brief: bool) -> Content:
        """A terminal gets the brief form."""

    @abstractmethod
    def whole_table(self) -> list[Column]:
        """With a row to each model, for LaTeX."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """What `-o FILE.csv` writes."""

    @property
    def exit_status(self) -> int:
        return SUCCESS

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return asdict(self)

    def to_markdown(self) -> str:
        content = self.content(markdown, is_brief=False)
        bullets = "\n".join(f"- {finding}" for finding in content.findings)
        parts = [content.subject, bullets, *map(_markdown_table, content.tables), " ".join(content.notes)]
        return "\n\n".join(filter(None, parts)) + "\n"

    def __repr__(self) -> str:
        content = self.content(one_line, is_brief=True)
        findings = "\n".join(map(self._laid_out, content.findings))
        tables = [aligned(table, left=1) for table in content.tables]
        return "\n\n".join(filter(None, [findings, *tables, "\n".join(map(paragraph, content.notes))]))

    def _laid_out(self, finding: str) -> str:
        return paragraph(finding)

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


def one_line(name: str) -> str:
    return printable(name).replace("\n", " ")


def listed(names: Sequence[str], quote: Quote, most: int = _NAMED) -> str:
    quoted = list(map(quote, names[:most]))
    if len(names) > most:
        quoted.append(f"{len(names) - most:,} more")
    return quoted[0] if len(quoted) == 1 else f"{', '.join(quoted[:-1])} and {quoted[-1]}"


def _markdown_table(columns: Sequence[Column]) -> str:
    titles, texts = zip(*columns)
    rows = [titles, ["---"] + ["--:"] * (len(titles) - 1), *zip(*texts)]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows)


def _as_latex(report: Report) -> bytes:
    """A tabular for the booktabs package."""
    titles, texts = zip(*report.whole_table())
    head, *rows = (" & ".join(map(latex, row)) + r" \\" for row in [titles, *zip(*texts)])
    begin = rf"\begin{{tabular}}{{l{'r' * (len(titles) - 1)}}}"
    return "\n".join([begin, r"\toprule", head, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""]).encode()


def _as_csv(report: Report) -> bytes:
    frame = report.to_frame()
    for name in {"name", "model", "example"} & set(frame.columns):
        frame[name] = frame[name].map(spreadsheet)
    return csv_bytes(frame)


WRITERS: dict[str, Callable[[Report], bytes]] = {
    ".md": lambda report: report.to_markdown().encode(),
    ".tex": _as_latex,
    ".csv": _as_csv,
}

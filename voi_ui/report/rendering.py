"""Builds a report: one HTML file that holds its own figures, tables and model, and asks nothing of any network."""

from base64 import b64encode
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.io.json import from_json_plotly
from plotly.offline import get_plotlyjs

from voi_core.errors import QuestionError, TooLargeError, listing
from voi_core.formats.files import to_bytes
from voi_core.formats.sheets import csv_bytes
from voi_core.model.diagram import Model
from voi_core.progress import stage
from voi_core.value.question import ask
from voi_core.value.result import Value
from voi_ui.glossary import TERMS
from voi_ui.report.contents import OPTIONAL, recommendation
from voi_ui.report.listing import drawing, model_tables
from voi_ui.report.subject import Request, Subject
from voi_ui.text import amount, file_stem, number

_TERMS = ("VOI", "Net value", "MEU", "EVPI", "Guarantee", "Risk tolerance", "Certainty equivalent")


@dataclass(frozen=True)
class Report:
    """`value` is that of the set studied. `left_out` has a sentence for each section that was too large to compute."""

    html: str
    summary: str
    value: Value
    command: str
    left_out: tuple[str, ...]

    def encoded(self) -> bytes:
        return self.html.encode("utf-8", "xmlcharrefreplace")


def make_report(model: Model, request: Request | None = None, source: str | None = None) -> Report:
    """`source` is the model's file or sample as the command line names it; by default, the copy inside the report."""
    request = request or Request()
    if unknown := set(request.without) - OPTIONAL.keys():
        raise QuestionError(f"A report has no section {listing(unknown)}. It can do without {listing(OPTIONAL)}.")
    wanted, left_out = [name for name in OPTIONAL if name not in request.without], []
    with stage(0, 0.2, "Finding the best set"):
        subject = Subject.of(ask(model, request.before, request.evidence), request)
        sections = [recommendation(subject)]
    for i, name in enumerate(wanted):
        with stage(0.2 + 0.75 * i / len(wanted), 0.2 + 0.75 * (i + 1) / len(wanted), name.title()):
            try:
                sections += filter(None, [OPTIONAL[name](subject)])
            except TooLargeError as error:
                left_out.append(f"The section on {name} is left out. {error}")
    stem = file_stem(model.name)
    command = request.command(source or f"{stem}.json")
    html = _template().render(
        model=model,
        sections=sections,
        left_out=left_out,
        drawing=drawing(model, subject.best.sensors),
        model_tables=model_tables(model),
        model_file=_data_link(to_bytes(model, "model.json")[0], "application/json"),
        stem=stem,
        command=command,
        terms={term: TERMS[term] for term in _TERMS},
        version=version("voi-studio"),
        today=date.today().isoformat(),
        plotly=get_plotlyjs(),
    )
    return Report(html, sections[0].finding, subject.value, command, tuple(left_out))


def report_at(revision: object, model: Model, request: Request) -> Report:
    """`make_report` for a page. A job is remembered by a model's numbers alone, and a report shows its words too."""
    return make_report(model, request)


def _template() -> Any:
    environment = Environment(
        loader=PackageLoader("voi_ui.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"amount": amount, "cell": _cell, "csv": _csv_link, "figure": _figure, "stem": file_stem}
    return environment.get_template("report.html.jinja")


def _data_link(data: bytes, kind: str) -> str:
    return f"data:{kind};base64,{b64encode(data).decode()}"


def _csv_link(frame: pd.DataFrame) -> str:
    return _data_link(csv_bytes([frame.columns, *frame.itertuples(index=False)]), "text/csv")


def _cell(value: object) -> str:
    return "" if pd.isna(value) else number(value, 5) if isinstance(value, float) else str(value)


def _figure(figure: go.Figure) -> Any:
    return from_json_plotly(figure.to_json())

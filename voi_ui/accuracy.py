"""What the Compare and Experiment pages share: the choice of error measure, and the table of errors."""

import pandas as pd
import streamlit as st

from voi_ui import widgets

_MEASURES = {"Mean": "mean_error", "Median": "median_error", "Share of EVPI": "evpi_error"}
_ABOUT = "The mean and median are of relative errors, which leave out sets worth 0 and swell on those worth little."


def pick_measure() -> str:
    """The column of a summary to draw."""
    return _MEASURES[st.segmented_control("Error", _MEASURES, default="Mean", required=True, help=_ABOUT)]


def error_table(summary: pd.DataFrame, name: str) -> None:
    """A table from `summarise`."""
    column = st.column_config.NumberColumn
    titles = dict(zip(_MEASURES.values(), ("mean error", "median error", "error / EVPI"), strict=True))
    shares = {measure: column(title, format="percent", help=_ABOUT) for measure, title in titles.items()}
    others = {"out_of_range": column("outside [0, EVPI]"), "seconds": column(format="%.2g", help="The median time.")}
    widgets.table(summary, name, column_config=shares | others, placeholder="")

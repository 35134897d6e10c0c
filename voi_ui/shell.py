"""The frame around every page: navigation, the sidebar, messages, and keeping the visitor's work."""

from importlib import import_module
from pathlib import Path

import streamlit as st
from streamlit import net_util

from voi_core.errors import VoiError
from voi_ui import jobs, keeper, links, sidebar, state, widgets
from voi_ui.text import md, names

PAGES = {
    "": {"start": "home", "learn": "school"},
    "Build": {"model": "account_tree", "wizard": "auto_fix_high", "files": "folder_open"},
    "What is it worth?": {
        "compare": "balance",
        "partition": "hub",
        "boundaries": "change_history",
        "experiment": "science",
    },
    "What should I do?": {"choose": "checklist", "consult": "forum", "policy": "route", "bounds": "compress"},
    "How sure is that?": {
        "scenarios": "alt_route",
        "sensitivity": "tornado",
        "risk": "casino",
        "report": "description",
    },
}
"""The analyst's questions, each with its pages and their icons."""

# Streamlit asks an outside service for this machine's address when a request comes from an origin it does not know.
net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]

# Loaded before any thread starts: Plotly and SciPy can trip over a library that another thread is still importing.
for _library in ("pandas", "pyarrow", "networkx", "scipy.optimize", "scipy.sparse", "scipy.special"):
    import_module(_library)

_STYLE = Path(__file__).with_suffix(".css")


def main() -> None:
    st.set_page_config(page_icon="⚖️", layout="wide", initial_sidebar_state=270)
    page = st.navigation({group: _pages(icons) for group, icons in PAGES.items()}, expanded=True)
    st.set_page_config(page_title=f"{page.title} · VOI Studio")
    st.html(_STYLE)
    with st.sidebar:
        if not keeper.restore():
            return
        links.follow()
        keeper.keep()
        sidebar.show(page.url_path)
    _messages(page.url_path)
    shown = _snapshot()
    jobs.begin_run(page.url_path)
    with widgets.guard():
        page.run()
    jobs.end_run()
    if _snapshot() != shown:  # The page changed the work after parts of it had been drawn.
        st.rerun()
    desk = state.desk()
    desk.faults, desk.shown_faults = [], desk.faults


def on_error(error: Exception) -> bool:
    """A user's fault in a callback or a fragment is one plain message too."""
    if isinstance(error, VoiError):
        widgets.show_fault(error)
    return isinstance(error, VoiError)


def _pages(icons: dict[str, str]) -> list[st.Page]:
    return [
        st.Page(widgets.page_path(name), title=name.title(), icon=f":material/{icon}:", default=name == "start")
        for name, icon in icons.items()
    ]


def _messages(page: str) -> None:
    desk = state.desk()
    while desk.news:
        st.toast(md(desk.news.pop(0)), duration="long")
    with st.container():
        if desk.faults:
            st.container(key="faults").error("\n\n".join(map(md, dict.fromkeys(desk.faults))))
        if desk.current.drafts and page != "model":
            st.warning(md(f"Unfinished rows in {names(desk.current.drafts)} are not used yet. Finish them on Model."))


def _snapshot() -> object:
    desk = state.desk()
    work = desk.current
    question = work.sensors, dict(work.evidence), work.before, repr(work.forms)
    return work.id, work.revision, work.unsaved, question, len(desk.news), len(set(desk.faults))

"""The dashboard with one page, whose job lasts until the test creates a file in the working directory."""

import time
from pathlib import Path

from voi_core.progress import report
from voi_ui import cli, jobs, widgets

PAGE = """
import streamlit as st
from tests.browser.slow_site import slow
from voi_ui import jobs
name = st.text_input("Name", "first")
if answer := jobs.run("Waiting", slow, name, live=st.text):
    st.text(answer)
"""


def slow(name):
    Path(f"{name} running").touch()
    jobs.publish(f"half of {name}")
    try:
        while not Path(f"{name} may end").exists():
            report(0.5, name)
            time.sleep(0.02)
    finally:
        Path(f"{name} running").unlink(missing_ok=True)
    return f"all of {name}"


if __name__ == "__main__":
    Path("start.py").write_text(PAGE)
    real = widgets.page_path
    widgets.page_path = lambda name: Path("start.py").resolve() if name == "start" else real(name)
    cli.main()

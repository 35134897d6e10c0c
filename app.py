"""The dashboard, for `streamlit run app.py`. The `voi` command starts the same file."""

import streamlit as st

from voi_ui.shell import main, on_error

app = st.App(main, on_script_error=on_error)

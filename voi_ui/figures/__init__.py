"""Plotly figures for the pages and the report. Nothing here imports Streamlit."""

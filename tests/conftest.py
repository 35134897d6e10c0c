"""Settings for every test."""

import os
import sys

import pytest

# Test workers and the servers that they start share the cores, so each keeps to one BLAS thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def main_module(monkeypatch):
    """Streamlit's test runner leaves its script as `__main__`, which a process spawned by a later test would run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])

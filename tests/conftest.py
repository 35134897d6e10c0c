"""Settings for every test."""

import os

# Test workers and the servers that they start share the cores, so each keeps to one BLAS thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

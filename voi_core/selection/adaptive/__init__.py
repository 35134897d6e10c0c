"""The machinery of adaptive plans: trees, the exact dynamic programme and what stands in for it beyond."""

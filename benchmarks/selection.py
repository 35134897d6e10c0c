"""Choosing sensors against the baseline: python -m benchmarks.selection"""

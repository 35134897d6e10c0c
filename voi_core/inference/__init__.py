"""Factors, elimination orders and the one elimination engine."""

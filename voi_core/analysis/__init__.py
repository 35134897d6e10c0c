"""Explanation, scenarios, sensitivity and risk."""

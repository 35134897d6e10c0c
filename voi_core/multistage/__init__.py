"""Diagrams with any number of decisions: policies, marginals and bounds on the maximum expected utility."""

"""Immutable, validated influence diagrams and the edits that return a new one."""

"""Searches for the best subset of variables."""

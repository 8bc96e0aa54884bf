"""Estimators for series in time."""

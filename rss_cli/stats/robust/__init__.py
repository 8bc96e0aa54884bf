"""Estimators that outliers cannot move far."""

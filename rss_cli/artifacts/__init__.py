"""Saving an analysis, and restoring it."""

"""Trends, level shifts and cycles."""

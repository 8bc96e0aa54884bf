"""Rectify, concentrate, select: a dataset and settings in, a frozen result out."""

"""From a typed table to the arrays of a regression."""

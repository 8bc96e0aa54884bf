"""Stage 2: which rows to set aside."""

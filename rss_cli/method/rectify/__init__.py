"""Stage 1: the working model and the autocorrelation of its errors."""

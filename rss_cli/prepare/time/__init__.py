"""The time axis: finding it, ordering rows, counting steps and resampling."""

"""Methods compared on real or simulated data."""

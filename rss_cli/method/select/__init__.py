"""Stage 3: votes, confirmation and the final model."""

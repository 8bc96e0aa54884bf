"""What a finished model says, in the units of the data: its effects and its patterns."""

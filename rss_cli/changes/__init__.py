"""What changed between two results, or between two work folders."""

"""Many jobs: their parts, their work folders, and the cores or cluster that run them."""

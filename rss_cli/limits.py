"""Sizes past which `rss` refuses at once. docs/limits.md explains them."""

MAX_COLUMNS = 100_000
MAX_LEVELS = 200
MAX_SPLITS = 10_000
MAX_AR_ORDER = 48
MAX_LAG = 10_000
MAX_SEARCHED_LAG = 1_000  # how far back --max-lag may look
MAX_TOP = 1_000
MAX_PARTS = 10_000  # jobs that --by makes of one file
MAX_RUNS = 100_000
# Rows times model terms: 4 GB as float64.
MAX_CELLS = 500_000_000

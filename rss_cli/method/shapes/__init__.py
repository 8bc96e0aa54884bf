"""Effects that are late, slow, curved or joint: their columns, and the search for them."""

"""How much input is accepted. Each limit lies far above an ordinary evaluation set."""

MAX_FILE_BYTES = 4 * 10**9
MAX_JSON_BYTES = 10**9
"""A JSON document is parsed whole, unlike JSON Lines."""
MAX_ROWS = 1_000_000
MAX_ROW_CHARACTERS = 4_000_000
"""Question, answer and passages together: about a million tokens."""
MAX_CELL_CHARACTERS = 50_000_000

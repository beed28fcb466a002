"""How much one request may ask of the server."""

UPLOAD_MEGABYTES = 50
"""One PGN file, as it is sent."""
REQUEST_MEGABYTES = 1
"""Any other request."""
UPLOADS_KEPT = 20
"""Files waiting to become a partner; the oldest makes way."""
THINKING_SECONDS = 10.0
"""One move, or one position of a review."""
SEARCHES = 32
"""At once. More wait their turn, while rules and advice go on."""
GAME_PLIES = 1500
GAMES_LISTED = 200
"""Offered for review from one file."""
UPLOAD_GAMES = 100_000
"""In one file for a partner, however well it is compressed."""

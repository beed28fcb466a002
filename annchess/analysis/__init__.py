"""What games and positions show about a person or a player: reviews, accuracy and test suites."""

"""Playing: a battle with its drivers, rounds, matches and their scores."""

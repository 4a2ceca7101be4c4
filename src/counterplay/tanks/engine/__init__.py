"""The rules of Robocode 1.9.3.9, one turn at a time. Knows nothing of bots or learning."""

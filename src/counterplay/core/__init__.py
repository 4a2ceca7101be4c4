"""What every other package shares: errors, files, compilation, random streams, intervals."""

"""Methods x seeds, as jobs, and their statistics."""

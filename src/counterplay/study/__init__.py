"""Studies: methods x seeds, run as jobs, and their statistics."""

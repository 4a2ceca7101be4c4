"""Run folders, resuming and evaluation."""

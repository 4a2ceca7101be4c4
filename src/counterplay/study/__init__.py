"""Studies: methods x seeds, run as jobs, and their statistics."""

from counterplay.study.definition import Study, load_study
from counterplay.study.running import StudyOutcome, run_study

__all__ = ["Study", "StudyOutcome", "load_study", "run_study"]

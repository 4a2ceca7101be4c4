"""Riposte's brain: an exact planner over two predictors that adapt within a battle. See docs/riposte.md."""

"""Teaching Riposte's two predictors from battle logs."""

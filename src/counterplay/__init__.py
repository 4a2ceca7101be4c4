"""Learn to beat opponents that adapt to you."""

"""What a tank can work out from its own status and events, and the controls built on that."""

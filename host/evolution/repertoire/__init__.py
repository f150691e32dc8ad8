"""The default search method, which keeps every good behavior that it has verified."""

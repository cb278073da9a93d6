"""Work of several steps: reconcile, chase, close, explain."""

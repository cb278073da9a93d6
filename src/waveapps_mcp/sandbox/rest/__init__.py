"""Wave's REST API."""

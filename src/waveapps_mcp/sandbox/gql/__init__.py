"""Wave's two GraphQL endpoints."""

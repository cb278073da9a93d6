"""A local Wave. It imports nothing from the rest of the package."""

"""Wave in a bookkeeper's terms: one module per subject, with its requests."""

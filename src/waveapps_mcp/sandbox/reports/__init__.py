"""Wave's ten reports, read from the ledger."""

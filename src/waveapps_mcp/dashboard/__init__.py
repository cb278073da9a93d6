"""One page that shows how a business is doing, from the same code as the analysis tools."""

"""The wire: one HTTP client with its limits, retries and ids. It is handed its credentials."""

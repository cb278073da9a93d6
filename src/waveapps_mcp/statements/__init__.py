"""Pure: read a bank file and match it to the books."""

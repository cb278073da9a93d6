"""Plan, stage, apply, verify and undo, with the journal that records it all."""

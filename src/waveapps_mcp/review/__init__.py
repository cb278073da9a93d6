"""The local page where a person approves changes."""

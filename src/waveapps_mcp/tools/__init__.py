"""The tools: one thin module per subject, each tool declared once."""

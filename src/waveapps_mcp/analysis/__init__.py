"""Pure calculations: variance, forecast and period checks."""

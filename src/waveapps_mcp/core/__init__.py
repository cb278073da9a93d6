"""Money, dates, records, errors, settings and text hygiene."""

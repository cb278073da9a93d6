"""Names of the countries and provinces that the sandbox knows. Any other is named by its code."""

import re

_COUNTRIES = {
    "AU": ("Australia", "AUD"),
    "CA": ("Canada", "CAD"),
    "DE": ("Germany", "EUR"),
    "FR": ("France", "EUR"),
    "GB": ("United Kingdom", "GBP"),
    "JP": ("Japan", "JPY"),
    "US": ("United States", "USD"),
}
_PROVINCES = {
    "CA-AB": "Alberta",
    "CA-BC": "British Columbia",
    "CA-MB": "Manitoba",
    "CA-NB": "New Brunswick",
    "CA-NL": "Newfoundland and Labrador",
    "CA-NS": "Nova Scotia",
    "CA-NT": "Northwest Territories",
    "CA-NU": "Nunavut",
    "CA-ON": "Ontario",
    "CA-PE": "Prince Edward Island",
    "CA-QC": "Quebec",
    "CA-SK": "Saskatchewan",
    "CA-YT": "Yukon",
    "US-CA": "California",
    "US-NY": "New York",
    "US-OR": "Oregon",
    "US-TX": "Texas",
    "US-WA": "Washington",
}


def country_name(code: str) -> str:
    return _COUNTRIES.get(code, (code, "USD"))[0]


def country_currency(code: str) -> str:
    return _COUNTRIES.get(code, (code, "USD"))[1]


def province_name(code: str) -> str:
    return _PROVINCES.get(code, code)


def province_slug(code: str) -> str:
    return province_name(code).lower().replace(" ", "-")


def is_province(code: str) -> bool:
    """Whether this is a full ISO 3166-2 code. Only Canada's list is complete; elsewhere the form decides."""
    if code.startswith("CA-"):
        return code in _PROVINCES
    return re.fullmatch(r"[A-Z]{2}-[A-Z0-9]{1,3}", code) is not None

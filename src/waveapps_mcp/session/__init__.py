"""Stored secrets, browser sign-in and renewal."""

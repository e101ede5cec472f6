"""Fetching from providers and folders, and finding and checking those sources."""

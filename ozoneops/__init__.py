"""Hourly ground-level ozone forecasts, scored against CAMS, with threshold alerts by mail."""

__version__ = "0.1.0"

"""Fitting and issuing, live and in a backtest."""

"""The jobs, and what runs them: the daemon, one cycle by hand, the backtest clock."""

"""Where data comes from. Every source returns tidy frames, in the units and hours of `ozoneops.columns`."""

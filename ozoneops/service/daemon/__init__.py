"""The daemon, and how it runs, watches and reports on jobs."""

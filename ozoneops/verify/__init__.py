"""Scores and significance tests: arrays in, arrays out. A score that is undefined is NaN."""

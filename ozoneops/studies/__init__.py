"""The papers' analyses, for a user's own stations. Each is a module with a `STUDY`."""

NAMES = ("predictors", "climatology", "hybrids", "regimes")
RUNS, GENERATIONS = 7, 40  # of the regime search

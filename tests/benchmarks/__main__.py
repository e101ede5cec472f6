"""`make bench`: the figures in docs/figures.md. Name parts to run only those."""

import sys
from importlib import import_module

PARTS = [
    "skill",
    "conditions",
    "members",
    "episodes",
    "first_wave",
    "quality",
    "importing",
    "storage",
    "speed",
]

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        name, _, argument = part.partition("=")
        if name not in PARTS:
            sys.exit(f"there is no part {name}; choose from {', '.join(PARTS)}")
        print(f"\n## {name}\n", flush=True)
        import_module(f"{__package__}.{name}").main(*filter(None, argument.split(",")))

"""The static pages and their plots, and how tables of scores are written for people."""

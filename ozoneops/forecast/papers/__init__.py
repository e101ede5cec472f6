"""The three papers' methods, which the members and the studies share."""

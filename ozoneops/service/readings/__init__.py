"""How observations enter the archive, and are flagged."""

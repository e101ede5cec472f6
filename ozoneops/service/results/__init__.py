"""What comes out of the archive: scores, the report, audits and exports."""

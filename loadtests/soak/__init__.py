"""Mixed traffic, good and bad, against Weft servers for minutes on end: see docs/soak.md."""

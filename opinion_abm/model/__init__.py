"""One run as a Mesa model, and what it shares with a study: its inputs and its tier."""

"""Reading users' tables, networks and scenarios."""

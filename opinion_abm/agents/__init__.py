"""OpinionAgent and what it declares, then one small file for each agent type."""

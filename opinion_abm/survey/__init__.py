"""From answers to agents: scoring, the Bayesian network and tendencies."""

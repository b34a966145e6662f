"""Ties as arrays, network generators, and what is computed from a network alone."""

"""Worlds, checks and explorers for the lesson on expectation propagation."""

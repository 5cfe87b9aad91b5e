"""Worlds, games, checks and explorers for the lesson on Monte Carlo tree search."""

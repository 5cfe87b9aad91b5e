"""Worlds, checks and explorers for the search lesson."""

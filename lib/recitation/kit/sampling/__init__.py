"""Worlds, checks and explorers for the sampling lesson."""

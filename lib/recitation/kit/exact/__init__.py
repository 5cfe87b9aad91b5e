"""Worlds, checks and explorers for the lesson on exact inference."""

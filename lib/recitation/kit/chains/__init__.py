"""Worlds, checks and explorers for the lesson on chains and trees."""

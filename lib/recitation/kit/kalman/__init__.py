"""Worlds, checks and explorers for the Kalman lesson."""

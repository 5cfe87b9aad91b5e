"""Worlds, checks and explorers for the nonlinear lesson."""

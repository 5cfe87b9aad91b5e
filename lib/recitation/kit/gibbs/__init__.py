"""Worlds, checks and explorers for the Gibbs lesson."""

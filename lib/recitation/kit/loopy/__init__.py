"""Worlds, checks and explorers for the lesson on approximate inference in loopy graphs."""

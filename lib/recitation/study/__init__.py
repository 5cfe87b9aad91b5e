"""Studying alone: a personal copy of the lessons, with progress, hints, solutions and drills."""

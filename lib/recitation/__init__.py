"""Jupyter lessons on probabilistic inference and search, with an auto-grader."""

"""Runs untrusted code in another process. Nothing here knows of lessons or scores."""

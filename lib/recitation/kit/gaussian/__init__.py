"""Lesson 09: Gaussian graphical models."""

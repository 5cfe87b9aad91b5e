"""Lesson 12: learning a model with EM."""

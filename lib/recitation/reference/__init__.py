"""The algorithms: pure functions on NumPy arrays and networkx graphs, a module a topic."""

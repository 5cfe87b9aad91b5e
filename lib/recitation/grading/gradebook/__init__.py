"""nbgrader's gradebook.db, and our own tables beside its. Importing this takes over a second."""

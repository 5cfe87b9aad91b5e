"""Our speed beside the peers'. Each topic's module has `run()`, which yields `Result`s."""

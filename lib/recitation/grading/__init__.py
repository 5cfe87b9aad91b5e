"""From a source notebook to a release, and from submissions to scores."""

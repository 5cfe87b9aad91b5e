"""What students import: worlds, figures, explorers and visible checks. It holds no answer."""

"""Measures the collision verdicts that a daemon gives from depth, on rendered scenes and on real frames."""

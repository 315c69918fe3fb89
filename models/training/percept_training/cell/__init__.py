"""Renders a machine-tending cell, for which no public pictures exist."""

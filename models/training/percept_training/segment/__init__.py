"""Trains semantic segmenters on labelled pictures."""

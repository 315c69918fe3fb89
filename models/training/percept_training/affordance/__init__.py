"""Trains the network that labels the parts of tools, and renders views to train it on."""

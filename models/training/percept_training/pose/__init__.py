"""Scenes of known parts in the BOP layout, and the training of the pose verifier."""

"""The recipe of the instance segmenter, which tells objects of any kind apart."""

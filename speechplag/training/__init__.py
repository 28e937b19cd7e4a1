"""Fits a model to labelled responses. `train.train` is the way in."""

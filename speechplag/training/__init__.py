"""Fits a model to labelled responses. `recipe.train` is the way in."""

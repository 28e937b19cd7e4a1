"""Measures a model on held-out responses. `protocol.evaluate` is the way in."""

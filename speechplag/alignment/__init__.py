"""Finds the texts that a response follows, and where: inverted index, HMM, passages and prompt mask."""

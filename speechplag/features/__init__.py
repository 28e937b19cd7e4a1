"""The numbers that the classifier reads, one family a module."""

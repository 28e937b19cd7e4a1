"""Language models: how probable each word of a response is by chance."""

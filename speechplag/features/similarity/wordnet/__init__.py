"""Word similarity by WordNet 3.0, which ships in this folder under Princeton's licence."""

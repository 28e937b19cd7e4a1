"""What a batch of responses shows: its common phrasing, its clusters and its duplicates."""

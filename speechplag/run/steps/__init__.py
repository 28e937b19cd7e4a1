"""The steps of scoring a run. `run.scoring` calls them in order."""

"""The files that keep a run's policy. Opening one runs no code from it."""

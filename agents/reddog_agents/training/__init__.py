"""Trains one agent on one game, while the answer key watches."""

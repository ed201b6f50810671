"""Trains someone's RL code on probe tables, and says what is wrong with it."""

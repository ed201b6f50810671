"""Users' tables of values, probabilities and actions, read by their labels."""

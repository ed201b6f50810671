"""Cards, dealing and the shapes of batches: what every game is built from."""

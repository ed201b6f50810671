"""Each answer key in figures and words, kept apart from the solvers."""

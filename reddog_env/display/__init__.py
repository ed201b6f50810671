"""Words, printed tables and plots. Games and keys know nothing of them."""

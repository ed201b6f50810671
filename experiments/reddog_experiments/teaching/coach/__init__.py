"""The terminal coach: it judges each decision by its odds, whatever the third card did."""

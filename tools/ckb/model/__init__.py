"""What to compute, how, and on which GPU."""

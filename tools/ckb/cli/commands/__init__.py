"""One module a command. Each defines a function of its own name."""

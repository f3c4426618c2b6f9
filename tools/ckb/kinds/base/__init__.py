"""The parts from which a kind is described."""

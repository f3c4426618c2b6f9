"""The constraints that several kinds share."""

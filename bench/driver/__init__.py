"""The program behind scripts/bench."""

"""Refusals and their wording, and the one way to compile a loop."""

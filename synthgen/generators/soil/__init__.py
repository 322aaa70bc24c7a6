"""Dirt on the lens."""

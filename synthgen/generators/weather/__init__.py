"""Fog, night and sun glare."""

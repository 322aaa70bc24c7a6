"""Learned image-to-image translation."""

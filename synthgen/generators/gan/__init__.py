"""Adversarial training, for any generator network."""

"""Scores as additive statistics: merged first, divided last."""

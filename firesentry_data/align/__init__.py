"""Bringing frames onto one clock and one view."""

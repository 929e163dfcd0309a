"""Sensor logs: reading them, and joining them to frames."""

"""Grids, homographies and warps."""

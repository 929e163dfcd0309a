"""The only code that writes Zarr: commits, provenance and verification."""

"""One function per command: read, compute, commit. These are the public Python API."""

"""The files that users write and read, and the errors that they can meet."""

__version__ = "0.1.0"

"""What `publish` says of a store, and what it keeps to itself."""

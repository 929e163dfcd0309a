"""Running independent jobs side by side: in this process, in others, or on a Dask cluster."""

"""The Python API, which `kestrel` exports and the command line calls."""

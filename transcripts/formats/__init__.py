"""Export and import transcripts as files. `registry.py` lists the formats, and `files.py` is the entry point."""

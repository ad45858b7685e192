"""Transcripts as files: ours, OpenAI's, Markdown and HTML."""

"""Somebody's own bot, reached through OpenAI's API or at any HTTP endpoint that takes and returns JSON."""

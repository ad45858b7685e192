"""The models that can answer a request: an OpenAI-compatible server, a local llama.cpp, or the offline rules.

`protocol.py` defines the interface that all three implement. To add a provider, see `PRESETS` in `profiles.py`.
"""

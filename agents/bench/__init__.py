"""Run many questions through several architectures, and say what the results can and cannot show."""

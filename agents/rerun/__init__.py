"""Send the customer's messages of recorded conversations again, through other variants, and say what changed."""

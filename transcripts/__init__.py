"""What happened: events, the state they fold into, and the log that keeps them."""

"""The store: its policy documents, its calculator and the cases that test an agent."""

"""The reader: a model that reads what people and agents wrote, and points to the words that code then decides on."""

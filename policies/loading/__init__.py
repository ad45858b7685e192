"""Read a store's files: policy documents, questions, scenarios and personas."""

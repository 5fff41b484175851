"""The linear layers and embeddings that a Hugging Face `config.json` describes."""

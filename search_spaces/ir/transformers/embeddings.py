"""The tables in which a model looks up each token."""

from dataclasses import dataclass

from search_spaces.ir.transformers.config import Config


@dataclass(frozen=True)
class Embedding:
    name: str
    rows: int
    width: int
    count: int
    """Look-ups of all the tokens in one pass through the model."""
    in_order: bool = False


def embeddings(config: Config) -> list[Embedding]:
    family, hidden = config.family, config.size("hidden_size")
    if family.kind == "vision":
        return []
    count = 2 if family.kind == "encoder_decoder" else 1
    width = config.size("word_embed_proj_dim", hidden)
    tables = [Embedding("tokens", config.vocabulary_share, width, count)]
    if family.extra_positions is not None:
        rows = config.size("max_position_embeddings") + family.extra_positions
        tables.append(Embedding("positions", rows, hidden, count, in_order=True))
    if "type_vocab_size" in family.defaults and config.size("type_vocab_size", 0):
        tables.append(Embedding("token_types", config.size("type_vocab_size"), hidden, 1))
    return tables

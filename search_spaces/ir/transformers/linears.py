"""The linear layers of a model, as one device runs them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from search_spaces.errors import InputError
from search_spaces.ir.transformers.config import Config


@dataclass(frozen=True)
class Linear:
    name: str
    outputs: int
    inputs: int
    count: int
    """Runs in one pass through the model."""
    rows: int
    fused: bool | None = None
    """True for several projections as one product, and False for each of those alone. None for a
    layer that is run in only one way."""
    in_block: bool = True
    """False for a head or a router, which keep their type and layout when the others do not."""


def linears(config: Config) -> list[Linear]:
    depth = config.size("num_hidden_layers")
    layers = list(_attention(config, depth))
    routed = _routed_layers(config, depth)
    if routed < depth:
        layers += _feed_forward(config, "", _width(config), depth - routed, config.tokens)
    if routed:
        layers += _experts(config, routed)
    if config.family.kind == "encoder_decoder":
        depth = config.size("num_decoder_layers", depth)
        width = config.size("decoder_ffn_dim", _width(config))
        layers += _attention(config, depth)
        layers += _cross_attention(config, depth)
        layers += _feed_forward(config, "", width, depth, config.tokens)
    elif config.get("add_cross_attention"):
        layers += _cross_attention(config, depth)
    return [*layers, *_head(config)]


def remarks(config: Config) -> Iterator[str]:
    """What the list leaves out or assumes."""
    left_out = ["attention's own products"]
    if config.family.kind == "vision":
        left_out.append("the patch embedding")
    if not _predicts_tokens(config):
        left_out.append("any pooler or task head")
    yield f"left out, since tokens do not give their size: {', '.join(left_out)}."
    if config.family.kind == "encoder_decoder":
        yield "the encoder and the decoder are each given that many tokens."
    if config.family.routed:
        yield "tokens are taken to spread evenly over the experts."


def _together(config: Config, name: str, parts: Sequence[Linear]) -> list[Linear]:
    """Projections of one input, which a serving engine joins into one product."""
    whole = replace(parts[0], name=name, outputs=sum(part.outputs for part in parts))
    if name in config.family.always_fused:
        return [whole]
    return [*(replace(part, fused=False) for part in parts), replace(whole, fused=True)]


def _projections(config: Config, prefix: str, count: int) -> list[Linear]:
    """Of the queries, keys, values and output."""
    hidden, heads = config.size("hidden_size"), config.size("num_attention_heads")
    head_width, shared_heads = hidden // heads, heads
    if config.family.own_head_width:
        head_width = config.size("head_dim", head_width)
    if config.family.grouped_heads:
        shared_heads = config.size("num_key_value_heads", heads)
    elif "multi_query" in config.family.defaults and config.get("multi_query"):
        shared_heads = 1
    queries = config.share(heads, "heads") * head_width
    # With more devices than key heads, each device holds a copy of one.
    is_copied = config.devices % shared_heads == 0
    keys = head_width * (1 if is_copied else config.share(shared_heads, "key heads"))
    return [
        Linear(f"{prefix}q_proj", queries, hidden, count, config.tokens),
        Linear(f"{prefix}k_proj", keys, hidden, count, config.tokens),
        Linear(f"{prefix}v_proj", keys, hidden, count, config.tokens),
        Linear(f"{prefix}o_proj", hidden, queries, count, config.tokens),
    ]


def _attention(config: Config, count: int) -> list[Linear]:
    if config.family.latent_attention:
        return _latent_attention(config, count)
    *inputs, output = _projections(config, "", count)
    return [*_together(config, "qkv_proj", inputs), output]


def _cross_attention(config: Config, count: int) -> list[Linear]:
    query, key, value, output = _projections(config, "cross_", count)
    return [query, *_together(config, "cross_kv_proj", [key, value]), output]


def _latent_attention(config: Config, count: int) -> list[Linear]:
    """Keys and values, and perhaps queries, pass through a narrow layer that no device splits."""
    hidden, latent = config.size("hidden_size"), config.size("kv_lora_rank")
    heads = config.share(config.size("num_attention_heads"), "heads")
    plain, rotary = config.size("qk_nope_head_dim"), config.size("qk_rope_head_dim")
    value_width, query_latent = config.size("v_head_dim"), config.size("q_lora_rank", 0)

    def linear(name: str, outputs: int, inputs: int) -> Linear:
        return Linear(name, outputs, inputs, count, config.tokens)

    narrow_keys = linear("kv_a_proj", latent + rotary, hidden)
    if query_latent:
        narrow = [linear("q_a_proj", query_latent, hidden), narrow_keys]
        layers = _together(config, "qkv_a_proj", narrow)
        layers.append(linear("q_b_proj", heads * (plain + rotary), query_latent))
    else:
        layers = [linear("q_proj", heads * (plain + rotary), hidden), narrow_keys]
    layers.append(linear("kv_b_proj", heads * (plain + value_width), latent))
    return [*layers, linear("o_proj", hidden, heads * value_width)]


def _width(config: Config) -> int:
    hidden = config.size("hidden_size")
    if "mlp_ratio" in config.family.defaults:
        width = hidden * config.size("mlp_ratio")
        return (int(width * 2 / 3) + 7) // 8 * 8 if _is_gated(config) else width
    return config.size("intermediate_size", hidden * config.family.widening or None)


def _is_gated(config: Config) -> bool:
    if "feed_forward_proj" in config.family.defaults:
        return str(config.get("feed_forward_proj")).startswith("gated-")
    if "use_swiglu_ffn" in config.family.defaults:
        return bool(config.get("use_swiglu_ffn"))
    return config.family.gated


def _feed_forward(config: Config, prefix: str, width: int, count: int, rows: int) -> list[Linear]:
    hidden, share = config.size("hidden_size"), config.share(width, "feed-forward columns")
    up = Linear(f"{prefix}up_proj", share, hidden, count, rows)
    down = Linear(f"{prefix}down_proj", hidden, share, count, rows)
    if not _is_gated(config):
        return [up, down]
    gate = replace(up, name=f"{prefix}gate_proj")
    return [*_together(config, f"{prefix}gate_up_proj", [gate, up]), down]


def _routed_layers(config: Config, depth: int) -> int:
    if not config.family.routed:
        return 0
    dense = config.get("mlp_only_layers") or []
    if not isinstance(dense, list):
        raise InputError("mlp_only_layers should be a list of layers' numbers.")
    first, step = config.size("first_k_dense_replace", 0), config.size("decoder_sparse_step", 1)
    routed = range(first + -(first + 1) % step, depth, step)
    return len(routed) - len({each for each in dense if isinstance(each, int) and each in routed})


def _experts(config: Config, count: int) -> list[Linear]:
    hidden, tokens = config.size("hidden_size"), config.tokens
    experts = config.size("num_experts", config.size("num_local_experts", 0) or None)
    width = config.size("moe_intermediate_size")
    visits = tokens * config.size("num_experts_per_tok")
    busy = min(experts, visits)
    layers = [Linear("router", experts, hidden, count, tokens, in_block=False)]
    layers += _feed_forward(config, "expert_", width, count * busy, -(-visits // busy))
    if "shared_expert_intermediate_size" in config.family.defaults:
        shared_width = config.size("shared_expert_intermediate_size")
        layers.append(Linear("shared_expert_gate", 1, hidden, count, tokens, in_block=False))
    else:
        shared_width = width * config.size("n_shared_experts", 0)
    if shared_width:
        layers += _feed_forward(config, "shared_", shared_width, count, tokens)
    return layers


def _predicts_tokens(config: Config) -> bool:
    words = ("CausalLM", "LMHead", "ConditionalGeneration", "MaskedLM", "PreTraining")
    if config.family.kind == "vision":
        return False
    if config.architectures:
        return any(word in config.architectures for word in words)
    return config.family.kind != "encoder"


def _head(config: Config) -> list[Linear]:
    hidden, tokens, layers = config.size("hidden_size"), config.tokens, []
    embedded = config.size("word_embed_proj_dim", hidden)
    if embedded != hidden:
        layers.append(Linear("project_in", hidden, embedded, 1, tokens, in_block=False))
        layers.append(Linear("project_out", embedded, hidden, 1, tokens, in_block=False))
    if _predicts_tokens(config):
        if config.family.kind == "encoder":
            layers.append(Linear("head_transform", hidden, hidden, 1, tokens, in_block=False))
        outputs = config.vocabulary_share
        layers.append(Linear("lm_head", outputs, embedded, 1, tokens, in_block=False))
    return layers

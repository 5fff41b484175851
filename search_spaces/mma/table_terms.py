"""What a table holds of a schedule beside its parameters."""

from collections.abc import Mapping

from search_spaces.fields import Config


def cost_terms(tile: Mapping[str, int]) -> dict[str, str]:
    return {
        "tiles": "batch * ceil(m / {m}) * ceil(n / {n})".format(**tile),
        "steps": "ceil(k / {k})".format(**tile),
    }


def lowering_sizes(config: Config, tile: Mapping[str, int], lanes: int) -> dict[str, int]:
    """The sizes in IREE's `lowering_config` and `translation_info` that are no parameters.

    `subgroup` there is `tiles_m` by `tiles_n`, and `reduction` is `tiles_k`. IREE needs `padding`
    where the tile does not divide the problem, and it changes nothing where it does.
    """
    return {
        "workgroup_m": tile["m"],
        "workgroup_n": tile["n"],
        **{f"padding_{dim}": size for dim, size in tile.items()},
        "threads": config["subgroups_m"] * config["subgroups_n"] * lanes,
        "subgroup_size": lanes,
    }

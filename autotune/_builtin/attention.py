"""Binds the attention space to its model, and to IREE."""

from autotune._builtin._iree.bindings import through_iree
from autotune._core.plugin import Plugin
from cost_models.attention.model import AttentionModel
from search_spaces.attention.space import AttentionSpace

PLUGIN = through_iree(Plugin(AttentionSpace(), AttentionModel()))

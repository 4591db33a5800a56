"""Sizes past which tabcall refuses, each far above what a small model can use."""

DEFAULT_CONTEXT = 4096
"""Tokens, on every host, so that a long conversation is cut at the same turn everywhere."""
MAX_TOOLS = 1_000
MAX_SCHEMA_DEPTH = 64
"""Levels of nesting in a schema as written. A recursive `$ref` counts once."""
MAX_ARGUMENT_DEPTH = 128
MAX_ARGUMENT_CHARACTERS = 16_000_000
"""The JSON text of one call."""

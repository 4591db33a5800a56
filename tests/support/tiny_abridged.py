"""The tiny model without the tokens that it has no use for.

The software GPU takes seconds over each row of Qwen3's 151,936 logits, and a hundredth of that over these.
"""

import json
import shutil
from pathlib import Path

from tokenizers import Tokenizer

from support.checkpoints import edit_json, edit_tensors
from support.tiny import tiny_checkpoint
from support.tiny_lessons import Lessons
from tabcall_web.cache import cached


def abridged_checkpoint():
    whole = tiny_checkpoint()
    recipe = [str(whole), Path(__file__).read_bytes()]
    return (
        cached("abridged", recipe, lambda folder: _abridge(shutil.copytree(whole, folder / "tiny"))) / "tiny"
    )


def _abridge(folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary, added = tokenizer["model"]["vocab"], tokenizer["added_tokens"]
    pieces = _pieces(folder)
    kept = {token: old for token, old in vocabulary.items() if len(token) == 1 or token in pieces}
    new = {old: id for id, old in enumerate([*kept.values(), *(token["id"] for token in added)])}
    edit_json(
        folder / "tokenizer.json",
        added_tokens=[token | {"id": new[token["id"]]} for token in added],
        model=tokenizer["model"]
        | {
            "vocab": {token: new[old] for token, old in kept.items()},
            "merges": [pair for pair in tokenizer["model"]["merges"] if "".join(pair) in kept],
        },
    )
    edit_json(folder / "tokenizer_config.json", added_tokens_decoder={})
    stop = new[json.loads((folder / "config.json").read_bytes())["eos_token_id"]]
    edit_json(folder / "config.json", vocab_size=len(new), eos_token_id=stop)
    edit_json(folder / "generation_config.json", eos_token_id=stop)
    table = "model.embed_tokens.weight"
    edit_tensors(folder, lambda found: found | {table: found[table][list(new)]})


def _pieces(folder):
    """Every part of each token of the lessons and the template, so that those are merged as before."""
    lessons, tokenizer = Lessons(seed=0), Tokenizer.from_file(str(folder / "tokenizer.json"))
    lessons.row(20_000)
    template = json.loads((folder / "tokenizer_config.json").read_bytes())["chat_template"]
    tokens = {*map(tokenizer.id_to_token, [*lessons.known, *tokenizer.encode(template).ids])}
    return {token[start:end] for token in tokens for end in range(len(token) + 1) for start in range(end)}

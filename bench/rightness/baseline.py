"""What a user gets without tabcall: greedy `generate` in transformers, and `json.loads`."""

import json
import re
from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import torch
from jinja2 import Template
from transformers import AutoModelForCausalLM, AutoTokenizer, StaticCache

from tabcall.evaluation import Case, Mistake, Trial, score
from tabcall.events import Message, ToolCall
from tabcall.tools import as_tools
from tabcall_export.checkpoint import Checkpoint
from tabcall_export.hub import download
from tabcall_web.cache import cached

Tokens = tuple[int, ...]

_OPEN, _CLOSE = "<tool_call>", "</tool_call>"
_BATCH = 20
_PROSE = 96
"""A reply that has opened no call by this many tokens counts as talk, which saves waiting for its end."""
_REST = 400 - _PROSE
_CARD = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
"""The one card of the family that shows function calling."""


def _function(name: str, description: str, **types: str) -> dict[str, Any]:
    properties = {key: {"type": kind} for key, kind in types.items()}
    parameters = {"type": "object", "properties": properties, "required": list(types)}
    return {"name": name, "description": description, "parameters": parameters}


def _calls(*calls: tuple[str, dict[str, Any]]) -> str:
    return f"{_OPEN}{json.dumps([{'name': name, 'arguments': given} for name, given in calls])}{_CLOSE}"


_PRICE = _function("get_price", "Get the price of an item.", item="string")
_SEATS = _function("book_train", "Book train seats.", city="string", seats="integer")
_EXAMPLES = [
    ([_PRICE, _SEATS], "Book 3 seats to Salem.", _calls(("book_train", {"city": "Salem", "seats": 3}))),
    ([_SEATS], "Who painted the Mona Lisa?", "Leonardo da Vinci painted the Mona Lisa."),
    ([_PRICE], "How much are tea and rice?", _calls(*(("get_price", {"item": i}) for i in ("tea", "rice")))),
]


class Baseline:
    def __init__(self, model: str) -> None:
        self._checkpoint = Checkpoint.open(model)
        self._tokenizer: Any = AutoTokenizer.from_pretrained(self._checkpoint.folder, padding_side="left")
        self.prompts: dict[str, Callable[[Case], str]] = {
            "the model card's prompt": self._as_on_card,
            "three examples": self._with_examples,
        }

    def run(self, prompt: str, cases: list[Case]) -> list[Trial]:
        """Long replies go on in batches of their own, so that the rest do not wait for them."""
        texts = [self.prompts[prompt](case) for case in cases]
        prompts = [*map(tuple, self._tokenizer(texts, add_special_tokens=False).input_ids)]
        starts = self._continued(prompts, _PROSE)
        rests = self._continued([ids + starts[ids] for ids in prompts if self._goes_on(starts[ids])], _REST)
        replies = [[*starts[ids], *rests.get(ids + starts[ids], ())] for ids in prompts]
        return [*map(_judge, cases, self._tokenizer.batch_decode(replies, skip_special_tokens=True))]

    def _as_on_card(self, case: Case) -> str:
        tools = [tool.definition for tool in as_tools(case.tools)]
        if _OPEN in self._checkpoint.card.added_tokens:
            return self._render(case.messages, tools=tools)
        system = _card_template().render(tools=json.dumps(tools))
        return self._render([{"role": "system", "content": system}, *case.messages])

    def _with_examples(self, case: Case) -> str:
        task = "Call the functions that do what the user asks. If none does, answer in plain words."
        messages: list[Message] = [{"role": "system", "content": task}]
        functions = [tool.definition["function"] for tool in as_tools(case.tools)]
        for offered, question, answer in [*_EXAMPLES, (functions, case.messages[-1]["content"], "")]:
            messages.append({"role": "user", "content": f"Functions: {json.dumps(offered)}\n\n{question}"})
            messages += [{"role": "assistant", "content": answer}] if answer else []
        return self._render(messages)

    def _render(self, messages: list[Message], **options: Any) -> str:
        options |= {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        return str(self._tokenizer.apply_chat_template(messages, **options))

    @cached_property
    def _model(self) -> Any:
        self._checkpoint.fetch_weights()
        folder = self._checkpoint.folder
        return AutoModelForCausalLM.from_pretrained(folder, dtype="float32", use_kernels=False)

    def _goes_on(self, reply: Tokens) -> bool:
        return _OPEN in self._tokenizer.decode([*reply]) and not {*reply} & {*self._checkpoint.card.stop_ids}

    def _continued(self, prompts: list[Tokens], most: int) -> dict[Tokens, Tokens]:
        """Replies are kept in the user's cache, since they take long and do not depend on tabcall."""
        ordered, replies = sorted(prompts, key=len), dict[Tokens, Tokens]()
        for batch in (ordered[at : at + _BATCH] for at in range(0, len(ordered), _BATCH)):
            key = [str(self._checkpoint.folder), str(most), str(batch)]
            folder = cached("baseline", key, partial(self._generate, batch, most))
            replies |= zip(batch, map(tuple, json.loads((folder / "replies.json").read_text())), strict=True)
        return replies

    def _generate(self, prompts: list[Tokens], most: int, folder: Path) -> None:
        """What the prompts begin with alike is read once. The padding follows it, and is masked."""
        first, shortest = prompts[0], min(map(len, prompts))
        shared = max(n for n in range(shortest) if all(ids[:n] == first[:n] for ids in prompts))
        start = torch.tensor([first[:shared]])
        rest = self._tokenizer.pad({"input_ids": [[*ids[shared:]] for ids in prompts]}, return_tensors="pt")
        starts = start.expand(len(prompts), -1)
        inputs = torch.cat([starts, rest.input_ids], dim=1)
        ids = self._model.generate(
            inputs,
            attention_mask=torch.cat([torch.ones_like(starts), rest.attention_mask], dim=1),
            cache=self._cache_after(start, len(prompts), inputs.shape[1] + most),
            do_sample=False,
            max_new_tokens=most,
        )
        (folder / "replies.json").write_text(json.dumps(ids[:, inputs.shape[1] :].tolist()))

    def _cache_after(self, start: torch.Tensor, rows: int, length: int) -> StaticCache:
        with torch.no_grad():
            read = self._model.model(start, use_cache=True).past_key_values
        batch = StaticCache(self._model.config, length)
        for at, layer in enumerate(read.layers):
            batch.update(layer.keys.expand(rows, -1, -1, -1), layer.values.expand(rows, -1, -1, -1), at)
        return batch


@cache
def _card_template() -> Template:
    card = (download(_CARD, ["README.md"]) / "README.md").read_text("utf-8")
    [source] = re.findall(r'system_prompt = Template\("""(.*?)"""\)', card, re.DOTALL)
    template: Template = Template(source)
    return template


def _judge(case: Case, reply: str) -> Trial:
    try:
        blocks = [json.loads(block) for block in re.findall(f"{_OPEN}(.*?)(?:{_CLOSE}|$)", reply, re.DOTALL)]
        listed = [call for block in blocks for call in (block if isinstance(block, list) else [block])]
        calls = [ToolCall(str(call["name"]), dict(call["arguments"])) for call in listed]
    except (ValueError, KeyError, TypeError):
        # As in BFCL, a reply that does not parse is right where no call is wanted.
        return Trial(Mistake("invalid", reply) if case.expected != [] else None, content=reply, stopped=1)
    return Trial(score(case, calls), calls, reply)

"""Tools in plain chat turns, with worked examples, for a model whose template has no place for them."""

import json
from typing import Any

from tabcall.events import Message, ToolCall
from tabcall.formats import write_calls
from tabcall.formats.syntax import Syntax


def coach(
    messages: list[Message], tools: list[dict[str, Any]], syntax: Syntax
) -> tuple[list[Message], list[Any]]:
    out = (
        [{"role": "system", "content": "Call a function when one fits: " + json.dumps(tools)}]
        if tools
        else []
    )
    for m in messages:
        calls = [
            ToolCall(c["function"]["name"], json.loads(c["function"]["arguments"]))
            for c in m.get("tool_calls", ())
        ]
        out.append(
            {
                "role": "user" if m["role"] == "tool" else m["role"],
                "content": (m["content"] or "") + (write_calls(syntax, calls) if calls else ""),
            }
        )
    return out, []

"""A request, in the words that OpenAI, vLLM, llama.cpp and Ollama have in common."""

from typing import Any

from tabcall.model import Request
from tabcall.tools import parameters_of

_SAMPLING = {"temperature", "top_p", "top_k", "presence_penalty", "frequency_penalty", "seed", "stop"}


def write_body(request: Request, *, for_openai: bool) -> dict[str, Any]:
    """A setting that was never given is left out, since a server may refuse one that its model lacks."""
    settings = request.settings
    given = settings.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    body: dict[str, Any] = {"messages": request.messages, "stream_options": {"include_usage": True}}
    if not for_openai:  # Whose reasoning models refuse it. Elsewhere it keeps tabcall's default, greedy.
        body["temperature"] = settings.temperature
    body |= {name: given[name] for name in given.keys() & _SAMPLING}
    if settings.max_tokens:  # Those models refuse the old name too, and Ollama documents no other.
        body["max_completion_tokens" if for_openai else "max_tokens"] = settings.max_tokens
    if "thinking" in given and not for_openai:
        body["chat_template_kwargs"] = {"enable_thinking": settings.thinking}
    if request.response_schema is not None:
        described = {"name": "answer", "schema": request.response_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": described}
    if tools := request.offered():
        # llama.cpp reads `tool_choice` only as a word, so a named tool is the one tool, and required.
        named = settings.tool_choice not in ("auto", "none", "required")
        body["tools"] = [
            tool | {"function": tool["function"] | {"parameters": parameters_of(tool)}} for tool in tools
        ]
        body["tool_choice"] = "required" if named else settings.tool_choice
        if named or "parallel_tool_calls" in given:
            body["parallel_tool_calls"] = settings.parallel_tool_calls and not named
    return body

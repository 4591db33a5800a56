"""The Berkeley Function Calling Leaderboard's files, as `bfcl-eval` ships them for version 4."""

from typing import Any

from tabcall.evaluation.bfcl_answers import TYPES, patterns_of
from tabcall.evaluation.cases import Case, CaseError, Expected, read_lines
from tabcall.messages import normalize
from tabcall.tools.schemas import Schema, rewrite, schema_of_type_name

_ANSWERED = ("simple_python", "simple", "multiple", "parallel", "parallel_multiple")
_UNANSWERED = ("irrelevance", "relevance")

_Truths = dict[str, list[tuple[str, dict[str, Any]]]]


def is_scorable(category: str) -> bool:
    """The other categories need another language, or tools that run."""
    return category.removeprefix("live_") in _ANSWERED + _UNANSWERED


def read_bfcl(text: str, answers: str = "", source: str = "BFCL") -> list[Case]:
    """The cases of a question file, with `answers` from its namesake in `possible_answer`.

    Raises `CaseError`, which names `source` and the line. A schema that `Tool` refuses is left for
    `run_case` to report, since the reader cannot mend someone else's data.
    """
    list(read_lines(text, source, lambda fields, _: _category(fields)))  # Others' answers have other shapes.
    truths: _Truths = {}
    list(read_lines(answers, f"The answers to {source}", lambda fields, _: _add_truth(fields, truths)))
    return list(read_lines(text, source, lambda fields, _: _case(fields, truths)))


def _category(fields: dict[str, Any]) -> str:
    if not isinstance(fields.get("id"), str):
        raise CaseError("It has no `id`, such as simple_python_0, to tell its category. Add one.")
    category: str = fields["id"].rpartition("_")[0]
    if not is_scorable(category):
        raise CaseError(
            f"Its id puts it in the category {category!r}, which tabcall cannot score. Use one of BFCL's "
            "simple_python, multiple, parallel, parallel_multiple, irrelevance and live_*."
        )
    return category


def _key(id: str) -> str:
    """`live_simple_7-3-2` is case 7. BFCL pairs answers by position, so the rest need not agree."""
    return id.partition("-")[0]


def _add_truth(fields: dict[str, Any], truths: _Truths) -> None:
    match fields:
        case {"id": str(id), "ground_truth": list(calls)} if all(map(_is_answer, calls)):
            truth = [named for call in calls for named in call.items()]
            if truths.setdefault(_key(id), truth) != truth:
                raise CaseError(f"{id} has another answer further up. Keep one.")
            return
    raise CaseError('An answer looks like {"id": "...", "ground_truth": [{"tool": {"argument": [...]}}]}.')


def _is_answer(call: Any) -> bool:
    return isinstance(call, dict) and all(isinstance(arguments, dict) for arguments in call.values())


def _case(fields: dict[str, Any], truths: _Truths) -> Case:
    match fields:
        case {"id": id, "question": [[_, *_] as turn], "function": list(functions)}:
            category, tools = _category(fields), [_tool(function) for function in functions]
        case _:
            raise CaseError('A BFCL case has one turn in "question": [[...]], and a list in "function".')
    expected: list[Expected] | None
    if category.removeprefix("live_") in _UNANSWERED:
        expected = [] if category.endswith("irrelevance") else None
    elif _key(id) in truths:
        schemas = {tool["name"]: tool["parameters"] for tool in tools}
        expected = [
            Expected(_name(name), patterns_of(arguments, schemas.get(_name(name), {})))
            for name, arguments in truths[_key(id)]
        ]
    else:
        raise CaseError(f"{id} has no answer. Put it in a file of the same name in `possible_answer`.")
    return Case(id, category, normalize(turn), tools, expected, bfcl=True)


def _name(name: str) -> str:
    """OpenAI's API allows no dots, so BFCL offers `math.hypot` as `math_hypot`."""
    return name.replace(".", "_")


def _tool(function: Any) -> dict[str, Any]:
    match function:
        case {"name": str(name), "parameters": dict(parameters)} if _is_signature(parameters):
            parameters = rewrite(parameters | {"type": "object"}, _as_json_schema)
            return {"name": _name(name), "description": function.get("description"), "parameters": parameters}
    raise CaseError(
        'Each "function" needs a "name", and "parameters" like {"properties": {...}, "required": [...]}.'
    )


def _is_signature(parameters: Schema) -> bool:
    properties, required = parameters.get("properties") or {}, parameters.get("required") or []
    return (
        isinstance(properties, dict)
        and isinstance(required, list)
        and all(isinstance(name, str) for name in required)
    )


def _as_json_schema(schema: Schema) -> Schema:
    """BFCL names Python's types, and reads any other, `any` included, as text."""
    named = schema_of_type_name(str(schema.get("type"))).get("type")
    kind = schema["type"] = named if isinstance(named, str) and named in TYPES else "string"
    members = schema.get("enum")
    allowed = int | float if kind == "number" else TYPES[kind]
    if isinstance(members, list) and not any(isinstance(member, allowed) for member in members):
        # BFCL ignores enums, so it lets through one that no value could fit. On a list, it means the items.
        del schema["enum"]
        if kind == "array" and isinstance(schema.get("items"), dict):
            schema["items"] = _as_json_schema(schema["items"] | {"enum": members})
    return schema

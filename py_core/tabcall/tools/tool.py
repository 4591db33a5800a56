"""`Tool`: one definition for the model, one guard, and one function, from whatever was given."""

import inspect
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from tabcall.errors import ToolDefinitionError
from tabcall.grammar import require_satisfiable
from tabcall.limits import MAX_SCHEMA_DEPTH, MAX_TOOLS
from tabcall.tools.binding import Binding, bind_record, bind_schema
from tabcall.tools.generated import define_class, define_function, record_of
from tabcall.tools.records import Record, is_record
from tabcall.tools.schemas import parameters_of
from tabcall.tools.signatures import Signature, State, labels_of
from tabcall.tools.written import read_definition, require_well_formed

if TYPE_CHECKING:
    from tabcall.tools.validation import Validator

ToolSource: TypeAlias = "Tool | Callable[..., Any] | Mapping[str, Any] | str"

_NAME = re.compile(r"[\w.-]{1,128}")


class Tool:
    """Something that the model may call.

    `source` is a function, a Pydantic model, a dataclass, a TypedDict, a definition as a dict or as JSON
    text, or a `Tool` to copy. `run` is the function behind a class or a definition. A `final` tool's result
    is the run's output. Raises `ToolDefinitionError`.
    """

    definition: dict[str, Any]
    """What the model is told, as an OpenAI function-tool dict."""
    parameters: dict[str, Any]
    """The JSON schema that the grammar and validation use."""
    requires_approval: bool = False
    final: bool = False

    def __init__(
        self,
        source: ToolSource,
        *,
        run: Callable[..., Any] | None = None,
        name: str | None = None,
        description: str | None = None,
        requires_approval: bool | None = None,
        final: bool | None = None,
    ) -> None:
        self._record: Record | None = None
        try:
            if isinstance(source, Tool):
                vars(self).update(vars(source))
            else:
                self._read(source)
            self._label(name, description)
            if run is not None:
                self._bind(run)
        except (ToolDefinitionError, RecursionError) as error:
            too_deep = f"Its schema nests more than {MAX_SCHEMA_DEPTH} levels deep. Flatten it."
            label = name or self._name_so_far(source)
            cause = too_deep if isinstance(error, RecursionError) else error
            raise ToolDefinitionError(f"Tool {label!r}: {cause}" if label else str(cause)) from None
        if requires_approval is not None:
            self.requires_approval = requires_approval
        if final is not None:
            self.final = final

    def __repr__(self) -> str:
        return f"Tool({self.name!r})"

    @property
    def name(self) -> str:
        return str(self.definition["function"]["name"])

    @property
    def function(self) -> Callable[..., Any] | None:
        """What a call runs."""
        return self._binding.signature.function if self._binding.signature else None

    @property
    def runnable(self) -> bool:
        return self.function is not None

    def validate(self, arguments: Mapping[str, Any]) -> None:
        """Raise `InvalidArguments`, with a message for the model, unless `call` would run."""
        self._binding.convert(self._validator.check(arguments))

    async def call(self, arguments: Mapping[str, Any], state: dict[str, Any] | None = None) -> Any:
        """Validate, run, and return the value. With nothing to run, it is the validated instance or dict."""
        converted = self._binding.convert(self._validator.check(arguments))
        if self._binding.signature is None:
            return converted
        result = self._binding.signature.invoke(converted, State() if state is None else state)
        if inspect.isawaitable(result):
            result = await result
        # A generator does its work, and raises its errors, only as it is read.
        if inspect.isasyncgen(result):
            return [item async for item in result]
        return list(result) if inspect.isgenerator(result) else result

    @cached_property
    def _validator(self) -> "Validator":
        from tabcall.tools.validation import Validator

        return Validator(self.parameters, typed=self._record is not None)

    def _read(self, source: Any) -> None:
        if isinstance(source, str | Mapping):
            self.definition = read_definition(source)
            self._binding = Binding(dict)
        elif is_record(source):
            self._record = Record(source)
            self.definition = define_class(self._record)
            self._binding = Binding(self._record.convert)
        elif callable(source) and not inspect.isclass(source):
            signature = Signature(source)
            self._record = record_of(signature)
            self.definition = define_function(signature, self._record)
            self._binding = Binding(self._record.convert, signature)
        else:
            raise ToolDefinitionError(
                f"{source!r:.80} cannot be a tool. Pass a function, a Pydantic model, a dataclass, "
                "a TypedDict, or a definition as a dict or JSON text."
            )
        self.parameters = parameters_of(self.definition)
        if self._record is None:
            require_well_formed(self.parameters)
        require_satisfiable(self.parameters)

    def _label(self, name: str | None, description: str | None) -> None:
        function = dict(self.definition["function"])
        if name is not None:
            function = {"name": name} | function | {"name": name}  # First, unless it has a place already.
        if description is not None:
            function["description"] = description
        self.definition = self.definition | {"function": function}
        if function.get("name") in (None, "<lambda>"):
            raise ToolDefinitionError("The tool has no name. Give it one with `Tool(..., name=...)`.")
        if not (isinstance(function["name"], str) and _NAME.fullmatch(function["name"])):
            raise ToolDefinitionError(
                "A name is 1 to 128 letters, digits, underscores, dots and hyphens. "
                "Choose another with `Tool(..., name=...)`."
            )
        if not isinstance(function.get("description"), str | None):
            raise ToolDefinitionError("Its description is not text. Give a string.")

    def _bind(self, run: Callable[..., Any]) -> None:
        if not callable(run):
            raise ToolDefinitionError(f"`run` is {run!r:.80}. Pass the function itself, without calling it.")
        signature = Signature(run)
        if self._record is None:
            self._binding = bind_schema(self.parameters, signature)
        else:
            self._binding = bind_record(self.parameters, self._record, signature)

    def _name_so_far(self, source: Any) -> Any:
        if hasattr(self, "definition"):
            return self.definition["function"].get("name")
        return labels_of(source)[0] if callable(source) else None


def as_tools(sources: Iterable[ToolSource] | None) -> list[Tool]:
    """A `Tool` for each source. Raises `ToolDefinitionError`, also for a repeated name or too many tools."""
    if isinstance(sources, str | Mapping) or not isinstance(sources, Iterable | None):
        raise ToolDefinitionError("`tools` is a list, even of one tool. Write `tools=[...]`.")
    listed = list(sources or ())
    if len(listed) > MAX_TOOLS:
        raise ToolDefinitionError(
            f"{len(listed):,} tools are more than the {MAX_TOOLS:,} allowed. Offer fewer."
        )
    tools = [source if isinstance(source, Tool) else Tool(source) for source in listed]
    for name, count in Counter(tool.name for tool in tools).items():
        if count > 1:
            raise ToolDefinitionError(
                f"The name {name!r} belongs to {count} tools, and a call could mean any of them. "
                "Give each its own with `Tool(..., name=...)`."
            )
    return tools

"""A Python callable's parameters, and calling it with arguments that come by name."""

import functools
import inspect
import sys
from collections.abc import Callable, Container, Mapping
from inspect import Parameter
from types import SimpleNamespace
from typing import (
    Annotated,
    Any,
    NotRequired,
    Optional,
    Required,
    Unpack,
    get_args,
    get_origin,
    get_type_hints,
)

import typing_extensions
from pydantic.fields import FieldInfo

from tabcall.errors import ToolDefinitionError

_UNPACKS = (Unpack, typing_extensions.Unpack)  # Two objects on Python 3.11.


class State(dict[str, Any]):
    """The conversation's own JSON state. A parameter with this annotation gets it, unseen by the model."""


class Signature:
    """A callable, with its annotations resolved and its parameters sorted by who supplies them."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._by_position = _needs_positions(function)
        fixed = _fixed_keywords(function)
        namespaces = _namespaces(innermost(function))
        declared = [_resolved(p, *namespaces) for p in _parameters(function) if p.name not in fixed]
        self._all = [p for parameter in declared for p in _unpacked(parameter) if p.name not in fixed]
        self._state = [p.name for p in self._all if _is_state(p)]
        self._hidden = fixed | set(self._state)
        self.named = {p.name: p for p in self._all if p.name not in self._hidden and _is_named(p)}
        """The parameters that the model may fill."""
        self.rest = next((p for p in self._all if p.kind is p.VAR_KEYWORD), None)
        """The `**kwargs` parameter."""

    def as_record(self, only: Container[str] | None = None) -> Any:
        """The parameters as a TypedDict, which unlike a Pydantic model reserves no field names."""
        fields = {}
        for name in (name for name in self.named if only is None or name in only):
            try:
                fields[name] = _field(self.named[name])
            except TypeError as error:  # `Final` and `ClassVar` qualify variables, and are not types.
                raise ToolDefinitionError(
                    f"{str(error).rstrip('.')}. Annotate {name!r} with a plain type."
                ) from None
        build: Any = typing_extensions.TypedDict
        extra = {} if self.rest is None else {"extra_items": _annotation(self.rest)}
        return build("Arguments", fields, total=False, **extra)

    def invoke(self, arguments: Mapping[str, Any], state: dict[str, Any]) -> Any:
        """Call the function. It applies its own defaults, and `arguments` cannot replace what is hidden."""
        keywords = {name: value for name, value in arguments.items() if name not in self._hidden}
        keywords |= dict.fromkeys(self._state, state)
        has_star = any(p.kind is p.VAR_POSITIONAL and p.name in self.named for p in self._all)
        by_position = has_star or self._by_position
        positional = []
        for p in self._all:
            if p.kind is p.POSITIONAL_ONLY or (by_position and p.kind is p.POSITIONAL_OR_KEYWORD):
                positional.append(keywords.pop(p.name, p.default))
            elif has_star and p.kind is p.VAR_POSITIONAL:
                positional.extend(keywords.pop(p.name, ()))
        return self.function(*positional, **keywords)


def innermost(function: Any) -> Any:
    """The function that was written, beneath partials and decorators."""
    function = inspect.unwrap(function)
    return innermost(function.func) if isinstance(function, functools.partial) else function


def labels_of(function: Any) -> tuple[str, str | None]:
    """A callable's name and docstring."""
    while isinstance(function, functools.partial) and not hasattr(function, "__name__"):
        function = function.func
    if hasattr(function, "__name__"):
        return function.__name__, inspect.getdoc(function)
    return type(function).__name__, type(function).__call__.__doc__ or type(function).__doc__


def is_required(parameter: Parameter) -> bool:
    if parameter.kind is parameter.VAR_POSITIONAL:
        return False
    _, metadata = split_annotation(parameter)
    fields = [part for part in (parameter.default, *metadata) if isinstance(part, FieldInfo)]
    return not has_plain_default(parameter) and all(field.is_required() for field in fields)


def split_annotation(parameter: Parameter) -> tuple[Any, list[Any]]:
    """The type, which is `Any` where none is written, and what `Annotated` adds to it."""
    if get_origin(parameter.annotation) is Annotated:
        annotation, *metadata = get_args(parameter.annotation)
        return annotation, metadata
    return _annotation(parameter), []


def has_plain_default(parameter: Parameter) -> bool:
    return parameter.default is not parameter.empty and not isinstance(parameter.default, FieldInfo)


def _parameters(function: Callable[..., Any]) -> list[Parameter]:
    options: dict[str, Any] = {}
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        options["annotation_format"] = Format.FORWARDREF  # The return type need not resolve.
    try:
        return list(inspect.signature(function, **options).parameters.values())
    except (TypeError, ValueError):
        raise ToolDefinitionError(
            f"{function!r} has no signature to read. Wrap it in a function with named parameters."
        ) from None


def _needs_positions(function: Any) -> bool:
    """Whether a wrapper takes no keywords, though the signature that it shows has names."""
    if isinstance(function, functools.partial):
        return _needs_positions(function.func)
    if not hasattr(function, "__wrapped__"):
        return False
    if hasattr(function, "register") and hasattr(function, "registry"):  # `functools.singledispatch`
        return True
    if hasattr(function, "register"):
        raise ToolDefinitionError(
            "A `singledispatchmethod` hides its real signature. Wrap it in a function with named parameters."
        )
    flags = function.__code__.co_flags if hasattr(function, "__code__") else 0
    only_star = flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS) == inspect.CO_VARARGS
    return only_star or _needs_positions(function.__wrapped__)


def _fixed_keywords(function: Any) -> set[str]:
    """What a partial has settled, such as an API key. Python would offer these as defaults."""
    function = inspect.unwrap(function, stop=lambda inner: isinstance(inner, functools.partial))
    if not isinstance(function, functools.partial):
        return set()
    return set(function.keywords) | _fixed_keywords(function.func)


def _namespaces(function: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The global and local names that postponed annotations refer to."""
    if not inspect.isroutine(function):
        function = function.__init__ if inspect.isclass(function) else function.__call__
    local = {parameter.__name__: parameter for parameter in getattr(function, "__type_params__", ())}
    if inspect.ismethod(function):
        owner = function.__self__ if inspect.isclass(function.__self__) else type(function.__self__)
        local |= {name: member for name, member in vars(owner).items() if inspect.isclass(member)}
    # A type that is local to an enclosing function can be found only while that function runs.
    code, frame = getattr(function, "__code__", None), inspect.currentframe()
    while frame and code and not any(constant is code for constant in frame.f_code.co_consts):
        frame = frame.f_back
    if frame and code:
        local = dict(frame.f_locals) | local
    return getattr(inspect.unwrap(function), "__globals__", {}), local


def _resolved(parameter: Parameter, module: dict[str, Any], local: dict[str, Any]) -> Parameter:
    if parameter.annotation is parameter.empty:
        return parameter
    holder = SimpleNamespace(__annotations__={"hint": parameter.annotation})
    try:
        return parameter.replace(
            annotation=get_type_hints(holder, module, local, include_extras=True)["hint"]
        )
    except Exception as error:  # An annotation is an expression, and may raise anything.
        raise ToolDefinitionError(
            f"The annotation of {parameter.name!r} cannot be resolved: {error}. "
            "Define or import that type at the top of the module, outside `if TYPE_CHECKING`."
        ) from None


def _unpacked(parameter: Parameter) -> list[Parameter]:
    """`**options: Unpack[Options]` stands for the keys of that TypedDict."""
    if parameter.kind is not parameter.VAR_KEYWORD or get_origin(parameter.annotation) not in _UNPACKS:
        return [parameter]
    (options,) = get_args(parameter.annotation)
    keywords = []
    for name, hint in get_type_hints(options, include_extras=True).items():
        marker = get_origin(hint) if get_origin(hint) in (Required, NotRequired) else None
        required = marker is Required if marker else name in options.__required_keys__
        default = Parameter.empty if required else ...
        annotation = get_args(hint)[0] if marker else hint
        keywords.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation))
    return keywords


def _is_state(parameter: Parameter) -> bool:
    return split_annotation(parameter)[0] in (State, State | None)


def _is_named(parameter: Parameter) -> bool:
    """A typed `*numbers` is offered as an array. A bare `*args` says too little to offer."""
    if parameter.kind is parameter.VAR_POSITIONAL:
        return _annotation(parameter) is not Any
    return parameter.kind is not parameter.VAR_KEYWORD


def _annotation(parameter: Parameter) -> Any:
    return Any if parameter.annotation is parameter.empty else parameter.annotation


def _field(parameter: Parameter) -> Any:
    if parameter.kind is parameter.VAR_POSITIONAL:
        return list[parameter.annotation]  # type: ignore[name-defined]
    annotation, metadata = split_annotation(parameter)
    default = parameter.default
    if isinstance(default, FieldInfo):
        metadata.append(default)
        default = default.default
    if default is None and annotation is not Any:  # `limit: int = None`
        annotation = Optional[annotation]  # noqa: UP045
    if metadata:
        annotation = Annotated[annotation, *metadata]
    return Required[annotation] if is_required(parameter) else annotation

"""Errors, by whose fault they are. Every message names the cause and the cure."""


class TabcallError(Exception):
    """Something that the developer or user can put right. Hosts show the message without a traceback."""


class ToolDefinitionError(TabcallError, ValueError):
    """A tool or its schema cannot be used as it is written."""


class AppError(TabcallError):
    """An app file cannot be loaded. `line` is the line at fault, where one is."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class RequestError(TabcallError, ValueError):
    """The messages or settings are not usable. In a chat completion, `option` is the one at fault."""

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


class ContextOverflow(RequestError):
    """The prompt does not fit the model's context, even without earlier turns."""


class ModelError(TabcallError):
    """A model cannot be found, exported, loaded or run."""


class ModelRetry(Exception):
    """The model's mistake. Raise it in a tool to send the model a correction and let it try again."""


class InvalidArguments(ModelRetry, ValueError):
    """The arguments do not fit the tool's schema, so the tool did not run."""

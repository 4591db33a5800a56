"""The switches of a run."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from tabcall.errors import RequestError


class Settings(BaseModel):
    """How the model writes. `App`, `Agent` and each run take these as keywords; the latest wins."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    tool_choice: str = "auto"
    """`auto`, `required`, `none`, or a tool's name."""
    after_result: Literal["auto", "none"] = "auto"
    """Whether the model may call again once its calls have succeeded, or must answer."""
    parallel_tool_calls: bool = True
    thinking: bool = False
    max_tokens: int | None = Field(default=None, ge=1)
    """For each reply. Without it a reply may fill the context."""
    stop: tuple[str, ...] = ()
    temperature: float = Field(default=0, ge=0)
    top_p: float = Field(default=1, gt=0, le=1)
    top_k: int | None = Field(default=None, ge=1, lt=2**31)
    presence_penalty: float = Field(default=0, ge=-2, le=2)
    frequency_penalty: float = Field(default=0, ge=-2, le=2)
    seed: int | None = None
    grammar: bool = True
    drafts: bool = True
    trace: bool = False
    """Report the prompt, and the alternatives to each token."""

    @field_validator("tool_choice", mode="before")
    @classmethod
    def _unwrap_openai_choice(cls, choice: Any) -> Any:
        match choice:
            case {"function": {"name": name}}:
                return name
        return choice

    @field_validator("stop", mode="before")
    @classmethod
    def _list_stop_texts(cls, stop: Any) -> Any:
        texts = stop if isinstance(stop, list | tuple) else [stop]
        return [text for text in texts if text != ""]

    def override(self, changes: Mapping[str, Any]) -> Self:
        """A copy with `changes`, of which those that are None are skipped. Raises `RequestError`."""
        given = {name: value for name, value in changes.items() if value is not None}
        if unknown := sorted(given.keys() - type(self).model_fields.keys()):
            known = ", ".join(type(self).model_fields)
            raise RequestError(f"There is no setting {unknown[0]!r}. Use one of: {known}.")
        try:
            return self.model_validate(self.model_dump(exclude_unset=True) | given)
        except ValidationError as error:
            fault = error.errors()[0]
            raise RequestError(f"{fault['loc'][0]} cannot be {fault['input']!r}. {fault['msg']}.") from None

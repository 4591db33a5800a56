"""A run's record, which is a valid conversation at whatever moment the run ends."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

from tabcall.events import FinishReason, Message, Reply, Result, ToolCall, ToolResult, Usage
from tabcall.messages import assistant_message

NOT_RUN = "Error: This call did not run, because the run was stopped."
NO_RESULT = "Error: No result was given for this call."
OUTCOME_UNKNOWN = (
    "Error: This call was interrupted, and its outcome is unknown. Do not repeat it unless asked."
)


class Transcript:
    def __init__(self, messages: list[Message], state: dict[str, Any]) -> None:
        self.messages, self.state = messages, state
        self.output: Any = ""
        self.usage = Usage()
        self.finish_reason: FinishReason = "cancelled"
        self._calls: list[ToolCall] = []
        self._partial: list[str] = []
        self._reply, self._reply_at = Reply(), 0
        self._unanswered: dict[str, str] = {}

    def add_text(self, text: str) -> None:
        """Text of the reply that is being written, which a stop should not lose."""
        self._partial.append(text)

    def add_reply(self, reply: Reply) -> None:
        self._partial.clear()
        self.output, self._reply, self._reply_at = reply.content, reply, len(self.messages)
        self.messages.append(assistant_message(reply))
        self._unanswered = {call.id: NOT_RUN for call in reply.tool_calls}

    def start_call(self, call: ToolCall) -> None:
        if not any(written is call for written in self._reply.tool_calls):  # It was edited on approval.
            calls = [call if earlier.id == call.id else earlier for earlier in self._reply.tool_calls]
            self._reply = replace(self._reply, tool_calls=calls)
            self.messages[self._reply_at] = assistant_message(self._reply)
        self._unanswered[call.id] = OUTCOME_UNKNOWN
        self._calls.append(call)

    def withdraw_call(self) -> None:
        self._unanswered[self._calls.pop().id] = NOT_RUN

    def add_result(self, result: ToolResult) -> None:
        del self._unanswered[result.call.id]
        self.messages.append(_tool_message(result.call.id, result.content))

    def hand_back(self, calls: list[ToolCall]) -> None:
        self._calls += calls
        for call in calls:
            del self._unanswered[call.id]

    def result(self) -> Result:
        messages = self.messages + [_tool_message(*pair) for pair in self._unanswered.items()]
        if partial := "".join(self._partial):
            messages.append(assistant_message(Reply(partial)))
        output = partial or self.output
        return Result(
            output, messages, self.usage, self.finish_reason, list(self._calls), deepcopy(self.state)
        )


def unanswered(messages: list[Message]) -> list[Message]:
    """Results for the last reply's calls that have none, as when the caller left those handed back."""
    answered = set()
    for message in reversed(messages):
        if message["role"] != "tool":
            calls = message.get("tool_calls", ())
            return [_tool_message(call["id"], NO_RESULT) for call in calls if call["id"] not in answered]
        answered.add(message["tool_call_id"])
    return []


def _tool_message(call_id: str, content: str) -> Message:
    return {"role": "tool", "tool_call_id": call_id, "content": content}

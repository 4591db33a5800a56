"""A toy model whose template knows nothing of tools, so that it is coached and steered."""

import json
from dataclasses import replace

from support.toy import CARD, CONTROLS, END, IDS, LOGITS, ToyStepper, ToyTokenizer
from tabcall.decode.local import LocalModel

PLAIN = replace(CARD, added_tokens={marker: CONTROLS[marker] for marker in ("<|im_start|>", "<|im_end|>")})


def text_of(*calls):
    listed = [{"name": name, "arguments": arguments} for name, arguments in calls]
    return f"<tool_call>{json.dumps(listed, ensure_ascii=False)}</tool_call>"


class Ranker(ToyStepper):
    """Writes the first of `replies` that it still can. Each later one is a logit less likely."""

    def __init__(self, *replies, lead=20.0):
        super().__init__(context=8192)
        self.lead = lead
        self.replies = [(reply if isinstance(reply, str) else text_of(*reply)).encode() for reply in replies]
        self.pieces = [*IDS, *(marker.encode() for marker in CONTROLS)]

    def score(self, tokens):
        written = b"".join(self.pieces[token] for token in tokens[-1000:]).rpartition(b"assistant:")[2]
        row = [0.0] * LOGITS
        for rank, reply in reversed(list(enumerate(self.replies))):
            if reply.startswith(written):
                row[self.first_token(reply[len(written) :]) if reply != written else END] = self.lead - rank
        return row

    def first_token(self, text):
        return text[0]


def coached(stepper, **options):
    return LocalModel(PLAIN, ToyTokenizer(), stepper, **options)


def briefed(stepper):
    return LocalModel(replace(PLAIN, name="SmolLM2-1.7B-Instruct"), ToyTokenizer(), stepper)

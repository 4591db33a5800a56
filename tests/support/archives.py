"""Exports in version 1 of the page's format, written out so that a change to the format fails a test."""


def call(**fields):
    done = {
        "id": "call_1",
        "name": "multiply",
        "arguments": '{"a": 6, "b": 7}',
        "status": "ok",
        "result": "42",
    }
    return done | {"edited": False, "images": []} | fields


def step(text="", calls=()):
    cost = {"prompt_tokens": 9, "cached_tokens": 0, "completion_tokens": 3, "passes": 2, "seconds": 0.1}
    trace = {"prompt": [], "schemas": [], "trimmed": None, "tokens": [], "reasoning": ""}
    return trace | {"text": text, "calls": list(calls), "cost": cost}


def turn(prompt, *steps):
    return {
        "prompt": prompt,
        "given": {"messages": 0, "state": None, "switches": {}, "source": None},
        "run": {"steps": list(steps), "answer": "", "ending": "stop", "error": ""},
        "withoutTools": None,
    }


def archive(*turns, app="multiply", title="Imported", messages=(), state=None, files=(), edits=()):
    conversation = {
        "summary": {"id": "imported", "app": app, "title": title, "updated": 1, "revision": 1},
        "memory": {"messages": list(messages), "state": state, "attached": []},
        "turns": list(turns),
        "files": [list(file) for file in files],
    }
    return {"format": "tabcall", "version": 1, "edits": list(edits), "conversations": [conversation]}

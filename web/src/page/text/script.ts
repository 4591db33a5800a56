/** "Copy as Python": a script that repeats one turn natively. */

import type { App, ModelInfo } from "../../runtime/api";
import type { Memory, Turn } from "../work/format";

export function script(turn: Turn, memory: Memory, app: App, model: ModelInfo): string {
  const { messages, state, switches, source } = turn.given;
  const history = memory.messages.slice(0, messages);
  const options = [
    literal(turn.prompt),
    history.length > 0 && `history=json.loads(${block(JSON.stringify(history, null, 2))})`,
    state && state !== "{}" && `state=json.loads(${literal(state)})`,
    ...Object.entries(switches).map(([name, value]) => value != null && `${name}=${literal(value)}`),
  ].filter(Boolean);

  return `"""Repeats a run from the page. Any files that it reads belong in the working directory."""

import json

from tabcall import load_model
from tabcall.app import load_app

SOURCE = ${block(source ?? app.source)}


def approve(call):
    return input(f"Run {call.name} with {call.arguments}? [y/N] ").strip().lower() in ("y", "yes")


app = load_app(SOURCE, ${literal(app.file_name)})
with load_model(${literal(model.name)}, precision=${literal(model.precision)}) as model:
    result = app.agent(model, approve=approve).run_sync(
${options.map((option) => `        ${option},\n`).join("")}    )
print(json.dumps(result.messages, indent=2))
`;
}

/** A JSON string or number is a Python literal too. */
function literal(value: string | number | boolean): string {
  if (typeof value === "boolean") return value ? "True" : "False";
  return JSON.stringify(value);
}

function block(text: string): string {
  return `'''\\\n${text.trimEnd().replace(/\\|'(?='')/g, "\\$&")}\n'''`;
}

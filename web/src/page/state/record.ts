/** Folds a run's events into the record that the page draws and saves. Nothing is changed in place. */

import type { Result, RunEvent } from "../../runtime/api";
import { indented } from "../text/json";
import type { Call, Run, Step } from "../work/format";

export const NEW_RUN: Run = { steps: [], answer: "", ending: "unfinished", error: "" };

const NEW_STEP: Step = {
  prompt: [],
  schemas: [],
  trimmed: null,
  tokens: [],
  reasoning: "",
  text: "",
  calls: [],
  cost: null,
};

const NEW_CALL: Call = {
  id: "",
  name: "",
  arguments: "",
  edited: false,
  status: "writing",
  result: "",
  images: [],
};

export function recorded(run: Run, event: RunEvent): Run {
  switch (event.kind) {
    case "Checkpoint":
    case "FilesChanged":
    case "Prefilled":
    case "Result":
      return run;
    case "CallRunning":
      return withCall(run, event.call.id, { status: "running" });
    case "ToolResult":
      return withCall(run, event.call.id, {
        status: event.status,
        result: event.content,
        images: event.images,
      });
    default: {
      const last = run.steps.at(-1);
      const [earlier, step] = last && !last.cost ? [run.steps.slice(0, -1), last] : [run.steps, NEW_STEP];
      return { ...run, steps: [...earlier, { ...step, ...stepChange(step, event) }] };
    }
  }
}

export function concluded(run: Run, { finish_reason, output, output_json }: Result): Run {
  const byFinalTool = finish_reason === "stop" && run.steps.at(-1)?.calls.length;
  const answer = typeof output === "string" ? output : `\`\`\`\n${indented(output_json)}\n\`\`\``;
  return { ...run, ending: finish_reason, answer: byFinalTool ? answer : "" };
}

/** Changes a call of the latest step. One too malformed to have a name has no id until its result. */
export function withCall(run: Run, id: string, change: Partial<Call>): Run {
  const step = run.steps.at(-1);
  const call = step?.calls.find((call) => call.id === id) ?? step?.calls.find((call) => !call.id);
  if (!step || !call) return run;
  const calls = step.calls.map((other) => (other === call ? { ...call, ...change, id } : other));
  return { ...run, steps: run.steps.with(-1, { ...step, calls }) };
}

function stepChange(step: Step, event: RunEvent): Partial<Step> {
  const begun = step.calls.find((call) => call.status === "writing");
  const write = (change: Partial<Call>) => ({
    calls: [...step.calls.filter((call) => call !== begun), { ...NEW_CALL, ...begun, ...change }],
  });
  switch (event.kind) {
    case "Trimmed":
      return { trimmed: { turns: event.turns, results: event.results } };
    case "Prompted":
      return { prompt: event.spans, schemas: event.tools.map((tool) => JSON.stringify(tool.function)) };
    case "Token":
      return { tokens: [...step.tokens, event] };
    case "ReasoningDelta":
      return { reasoning: step.reasoning + event.text };
    case "TextDelta":
      return { text: step.text + event.text };
    case "CallStarted":
      return write({ id: event.id, name: event.name });
    case "ArgumentsDelta":
      return write({ arguments: (begun?.arguments ?? "") + event.text });
    case "ToolCall":
      return write({ id: event.id, name: event.name, arguments: event.arguments_json, status: "written" });
    case "Malformed":
      return write({ arguments: event.text, status: "written" });
    case "Replied":
      return { cost: { ...event.usage, seconds: event.seconds } };
    default:
      return {};
  }
}

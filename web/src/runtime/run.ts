/** One run of an agent, as a job for Python. */

import type { App, AppSource, Files, Result, RunEvent, RunOptions, ToolCall } from "./api";
import { failure } from "./failure";
import type { Job } from "./jobs";
import { parse, stringify } from "./json";

function chooseApp(wanted: RunOptions["app"], apps: App[]): (AppSource & Partial<App>) | null {
  if (wanted === undefined) return apps[0] ?? null;
  if (typeof wanted !== "string") return wanted;
  const app = apps.find(({ id }) => id === wanted);
  if (app) return app;
  const ids = apps.map(({ id }) => id).join(", ");
  throw failure("RequestError", `This site has no app called ${wanted}. Use one of: ${ids}.`);
}

/** The fields of `tabcall_worker.runs.Order`. */
export function orderFor(prompt: string | null, options: RunOptions, apps: App[]): string {
  const { app: wanted, tools = [], history, state, instructions, max_steps, ...rest } = options;
  const { files: _files, onEvent: _onEvent, signal: _signal, approve, ...settings } = rest;
  const app = chooseApp(wanted, apps);
  for (const tool of tools) {
    if (typeof tool.run !== "function") {
      throw failure(
        "ToolDefinitionError",
        `The tool ${tool.name} has nothing to run. Give it a \`run\` function.`,
      );
    }
  }
  return stringify({
    prompt,
    app: app && { file_name: app.file_name, source: app.source },
    tools,
    history,
    state: state == null ? null : objectText("state", state),
    overrides: { instructions, max_steps },
    settings,
    can_approve: approve !== undefined,
  });
}

/** An object, or the JSON text of one, as that text. */
function objectText(what: string, value: unknown): string {
  const text = typeof value === "string" ? value : stringify(value);
  try {
    if (JSON.parse(text) && text.trimStart().startsWith("{")) return text;
  } catch {
    // Refused below, like any other text that holds no object.
  }
  throw failure("RequestError", `${what} cannot be ${text.slice(0, 80)}. Give an object, or its JSON text.`);
}

export class RunJob implements Job {
  readonly verb = "run";
  readonly request;
  readonly signal;
  readonly files;
  /** The latest checkpoint, which is the result if Python never gets to send one. */
  #latest: Result;
  #last: RunEvent["kind"] | undefined;

  constructor(
    prompt: string | null,
    private readonly options: RunOptions,
    apps: App[],
  ) {
    this.request = orderFor(prompt, options, apps);
    this.signal = options.signal;
    this.files = options.files;
    const state_json = objectText("state", options.state ?? chooseApp(options.app, apps)?.state_json ?? {});
    this.#latest = {
      output: "",
      output_json: '""',
      messages: [
        ...(options.history ?? []),
        ...(prompt == null ? [] : [{ role: "user" as const, content: prompt }]),
      ],
      usage: { prompt_tokens: 0, completion_tokens: 0, cached_tokens: 0, passes: 0 },
      finish_reason: "cancelled",
      tool_calls: [],
      state: JSON.parse(state_json),
      state_json,
    };
  }

  emit(text: string): void {
    const event: RunEvent = JSON.parse(text);
    if (event.kind === "Checkpoint" || event.kind === "Result") {
      const { kind: _, ...result } = event;
      this.#latest = result;
    }
    if (event.kind !== "Checkpoint") this.#last = event.kind;
    this.#tell(event);
  }

  filesChanged(files: Files): void {
    this.#tell({ kind: "FilesChanged", files });
  }

  inTool(): boolean {
    return this.#last === "CallRunning";
  }

  async ask(question: "approve" | "tool", text: string): Promise<string> {
    const call: ToolCall = JSON.parse(text);
    if (question === "approve") {
      const verdict = await this.options.approve?.(call);
      const isEdit = verdict && ["object", "string"].includes(typeof verdict);
      return isEdit ? objectText("The edited arguments", verdict) : `${verdict === true}`;
    }
    const tool = this.options.tools?.find(({ name }) => name === call.name);
    return stringify(await tool?.run(parse(call.arguments_json)));
  }

  finish(): Result {
    if (this.#last !== "Result") this.#tell({ kind: "Result", ...this.#latest });
    return this.#latest;
  }

  /** As with DOM events, a listener's error is reported but does not end the run. */
  #tell(event: RunEvent): void {
    try {
      this.options.onEvent?.(event);
    } catch (error) {
      reportError(error);
    }
  }
}

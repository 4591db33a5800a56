/** A conversation at work: sending a prompt, deciding on a call, stopping. */

import { batch, type Signal, signal } from "@preact/signals";
import type { Approval, Files, RunEvent, RunOptions } from "../../runtime/api";
import type { Run, Switches, Turn } from "../work/format";
import type { EditableApp } from "./app";
import type { Engine } from "./engine";
import { read, withAdded, without } from "./folder";
import { attempt, messageOf } from "./notices";
import { concluded, NEW_RUN, recorded, withCall } from "./record";
import type { SavedConversation } from "./saved";

type Side = "run" | "withoutTools";

/** Enough to see a model go wrong, without waiting for it to finish doing so. */
const TOKENS_WITHOUT_TOOLS = 100;

export class Chat {
  /** The turn that is being written. */
  readonly live = signal<Signal<Turn> | null>(null);
  /** How much of its prompt the model has read, while it reads. */
  readonly reading = signal<{ done: number; total: number } | null>(null);
  /** Answers the call that is waiting for approval. */
  decide: (approval: Approval) => void = () => {};
  #stopper = new AbortController();
  #sent = Promise.resolve();

  constructor(
    readonly saved: SavedConversation,
    readonly app: EditableApp,
    readonly engine: Engine,
  ) {}

  send(typed: string): void {
    if (!this.live.value) this.#sent = this.#send(typed);
  }

  stop(): void {
    this.#stopper.abort();
    this.app.stopChecking(); // A file that never finishes loading holds up the run.
    this.decide(false);
  }

  /** Stops, and waits until nothing is left to save. */
  async close(): Promise<void> {
    this.stop();
    await this.#sent;
  }

  async attach(dropped: File[]): Promise<void> {
    await attempt("add the files", async () => {
      const added = await read(dropped, this.saved.files.value);
      if (this.live.value) throw new Error("the tools are using the folder. Add them once the run has ended");
      const { files, names } = withAdded(this.saved.files.value, added);
      this.#changeFiles(files, [...this.saved.memory.value.attached, ...names]);
    });
  }

  remove(path: string): void {
    const files = without(this.saved.files.value, path);
    this.#changeFiles(
      files,
      this.saved.memory.value.attached.filter((name) => Object.hasOwn(files, name)),
    );
  }

  async #send(typed: string): Promise<void> {
    const { memory, turns, files } = this.saved;
    const before = memory.value;
    const prompt = before.attached.length
      ? `${typed}\n\nAttached files: ${before.attached.join(", ")}`
      : typed;
    const switches = seeded(this.app.switches.value);
    const turn = signal<Turn>({
      prompt,
      given: { messages: before.messages.length, state: before.state, switches, source: this.app.edit.value },
      run: NEW_RUN,
      withoutTools: this.app.described.value.compare ? NEW_RUN : null,
    });
    this.#stopper = new AbortController();
    batch(() => {
      turns.value = [...turns.value, turn];
      this.live.value = turn;
    });
    this.saved.save();

    await this.#run(turn, "run", {
      ...switches,
      app: this.app.runnable,
      history: before.messages,
      state: before.state ?? undefined,
      files: files.value,
    });
    // A prompt that the model could not take, such as one too long, would spoil every later turn.
    if (turn.value.run.ending === "error" && !turn.value.run.steps.some((step) => step.cost)) {
      memory.value = before;
    }
    if (turn.value.withoutTools) await this.#compare(turn, switches);
    this.live.value = null;
    await this.saved.save();
  }

  #changeFiles(files: Files, attached: string[]): void {
    this.saved.files.value = files;
    this.saved.memory.value = { ...this.saved.memory.value, attached };
    this.saved.save();
  }

  async #compare(turn: Signal<Turn>, switches: Switches): Promise<void> {
    if (["error", "cancelled"].includes(turn.value.run.ending)) {
      turn.value = { ...turn.value, withoutTools: null };
      return;
    }
    this.saved.save();
    const options = { ...switches, tool_choice: "auto", thinking: false, max_tokens: TOKENS_WITHOUT_TOOLS };
    await this.#run(turn, "withoutTools", { ...options, app: null });
  }

  async #run(turn: Signal<Turn>, side: Side, options: RunOptions): Promise<void> {
    const change = (edit: (run: Run) => Run) => {
      turn.value = { ...turn.value, [side]: edit(turn.value[side] ?? NEW_RUN) };
    };
    try {
      const result = await this.engine.tabcall.run(turn.value.prompt, {
        ...options,
        trace: true,
        signal: this.#stopper.signal,
        onEvent: (event) => {
          change((run) => recorded(run, event));
          this.reading.value = event.kind === "Prefilled" && event.done < event.total ? event : null;
          if (side === "run") this.#remember(event);
        },
        approve: async ({ id }) => {
          change((run) => withCall(run, id, { status: "asking" }));
          const approval = await new Promise<Approval>((resolve) => {
            this.decide = resolve;
          });
          const edit = typeof approval === "string" && { arguments: approval, edited: true };
          change((run) => withCall(run, id, { status: "written", ...edit }));
          return approval;
        },
      });
      if (side === "run") this.#remember({ ...result, kind: "Result" });
      change((run) => concluded(run, result));
    } catch (error) {
      change((run) => ({ ...run, ending: "error", error: messageOf(error) }));
    }
    this.reading.value = null;
  }

  #remember(event: RunEvent): void {
    if (event.kind === "FilesChanged") {
      this.saved.files.value = event.files;
      this.saved.save();
    }
    // Nobody here answers calls that are handed back, and the last checkpoint says that they did not run.
    if (event.kind === "Checkpoint" || (event.kind === "Result" && event.finish_reason !== "tool_calls")) {
      this.saved.memory.value = { messages: event.messages, state: event.state_json, attached: [] };
      this.saved.save();
    }
  }
}

/** Sampling gets a seed, so that "Copy as Python" can repeat the run. */
function seeded(switches: Switches): Switches {
  if (!switches.temperature || switches.seed != null) return switches;
  return { ...switches, seed: Math.floor(Math.random() * 2 ** 31) };
}

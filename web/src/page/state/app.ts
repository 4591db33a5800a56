/** One of the site's apps, with the user's edits and switches. */

import { computed, type Signal, signal } from "@preact/signals";
import type { App, AppSource, Failure } from "../../runtime/api";
import type { Database } from "../work/database";
import type { Switches } from "../work/format";
import type { Engine } from "./engine";
import { attempt } from "./notices";
import { STORAGE_CURE } from "./saved";

export type Check = { state: "fine" | "checking" | "stopped" } | { state: "faulty"; failure: Failure };

const TYPING_PAUSE_MS = 600;

export class EditableApp {
  readonly original: Signal<App>;
  /** The edited source, or null. */
  readonly edit = signal<string | null>(null);
  readonly check = signal<Check>({ state: "fine" });
  readonly #lastWorking = signal<App | null>(null);
  readonly #flipped = signal<Switches>({});
  readonly #database: Database;
  readonly #engine: Engine;
  #checker = new AbortController();
  #unsavedEdits = 0;

  readonly source = computed(() => this.edit.value ?? this.original.value.source);
  /** As of the last source that loaded. */
  readonly described = computed(() => this.#lastWorking.value ?? this.original.value);
  /** What `tool_choice` can be. */
  readonly choices = computed(() => {
    const names = this.described.value.tools.map((tool) => tool.function.name);
    return names.length ? ["auto", "required", "none", ...names] : ["auto"];
  });
  readonly switches = computed((): Switches => {
    const {
      tool_choice = "auto",
      thinking,
      grammar,
      drafts,
      temperature,
      seed,
    } = {
      ...this.described.value.settings,
      ...this.#flipped.value,
    };
    const known = this.choices.value.includes(tool_choice); // An edit may have renamed the tool.
    return { tool_choice: known ? tool_choice : "auto", thinking, grammar, drafts, temperature, seed };
  });

  constructor(original: App, database: Database, engine: Engine) {
    this.original = signal(original);
    this.#database = database;
    this.#engine = engine;
  }

  get id(): string {
    return this.original.value.id;
  }

  get runnable(): string | AppSource {
    return this.edit.value === null
      ? this.id
      : { file_name: this.original.value.file_name, source: this.edit.value };
  }

  flip(switches: Switches): void {
    this.#flipped.value = { ...this.#flipped.value, ...switches };
  }

  /** Edits the app, or with null resets it, and saves that. */
  async write(source: string | null): Promise<void> {
    const edit = source === this.original.value.source ? null : source;
    this.edit.value = edit;
    const count = ++this.#unsavedEdits;
    const save = async () => {
      await this.#database.writeEdit(this.id, edit);
      if (count === this.#unsavedEdits) this.#unsavedEdits = 0;
    };
    await attempt("save your code", save, STORAGE_CURE);
  }

  /** Takes on the stored edit, unless a newer one here has yet to be stored. */
  follow(edit: string | null): void {
    if (!this.#unsavedEdits) this.edit.value = edit;
  }

  /** Loads the edited file once typing pauses, to learn its tools or its fault. */
  recheck(): void {
    this.#checker.abort();
    this.#checker = new AbortController();
    const { signal } = this.#checker;
    const app = this.runnable;
    if (typeof app === "string") {
      this.#lastWorking.value = null;
      this.check.value = { state: "fine" };
      return;
    }
    this.check.value = { state: "checking" };
    setTimeout(async () => {
      try {
        signal.throwIfAborted();
        const described = await this.#engine.tabcall.define(app, { signal });
        signal.throwIfAborted();
        this.#lastWorking.value = described;
        this.check.value = { state: "fine" };
      } catch (error) {
        if (!signal.aborted) this.check.value = { state: "faulty", failure: error as Failure };
      }
    }, TYPING_PAUSE_MS);
  }

  stopChecking(): void {
    this.#checker.abort();
    if (this.check.peek().state === "checking") this.check.value = { state: "stopped" };
  }
}

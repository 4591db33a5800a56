/** One conversation in memory, kept in step with the database and so with other tabs. */

import { batch, type Signal, signal } from "@preact/signals";
import type { Files } from "../../runtime/api";
import { type Conversation, type Database, type Held, NOTHING_HELD } from "../work/database";
import { type Memory, newId, type Turn } from "../work/format";
import { attempt, notify } from "./notices";

const NEW_MEMORY: Memory = { messages: [], state: null, attached: [] };

export const STORAGE_CURE = "Free some space under Storage, or export your work there before you leave.";

export class SavedConversation {
  readonly id: Signal<string>;
  /** A signal for each turn, so that a new token redraws its own turn alone. */
  readonly turns = signal<readonly Signal<Turn>[]>([]);
  readonly memory = signal(NEW_MEMORY);
  readonly files = signal<Files>({});
  /** Whether the last save failed. */
  failed = false;
  readonly #database: Database;
  #held: Held = NOTHING_HELD;
  #queue = Promise.resolve();
  #changes = 0;
  #changesSaved = 0;

  constructor(
    database: Database,
    readonly app: string,
    id = newId(),
  ) {
    this.#database = database;
    this.id = signal(id);
  }

  get unsaved(): boolean {
    return this.#changes > this.#changesSaved;
  }

  snapshot(): Conversation {
    const turns = this.turns.value.map((turn) => turn.value);
    const title = (turns[0]?.prompt ?? Object.keys(this.files.value).join(", ")).slice(0, 80) || "Untitled";
    const summary = {
      id: this.id.value,
      app: this.app,
      title,
      updated: Date.now(),
      revision: this.#held.revision,
    };
    return { summary, memory: this.memory.value, turns, files: this.files.value };
  }

  /** Never rejects: a failure is shown, and the next save writes all that is outstanding. */
  save(): Promise<void> {
    this.#changes++;
    return this.#inTurn(async () => {
      if (!this.unsaved) return;
      const changesSaved = this.#changesSaved;
      await attempt("save this conversation", () => this.#write(), STORAGE_CURE);
      this.failed = this.#changesSaved === changesSaved;
    });
  }

  /** Takes on the stored conversation if it is at another `revision`, unless work here would be lost. */
  follow(revision: number, busy: () => boolean): Promise<void> {
    return this.#inTurn(async () => {
      if (revision !== this.#held.revision) await this.#read(busy);
    });
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  async #read(busy: () => boolean): Promise<void> {
    const stored = await this.#database.read(this.id.value, this.#held.turns);
    if (this.unsaved || busy()) return;
    const kept = stored ? this.turns.value.slice(0, this.#held.turns) : [];
    batch(() => {
      this.turns.value = [...kept, ...(stored?.turns ?? []).map((turn) => signal(turn))];
      this.memory.value = stored?.memory ?? NEW_MEMORY;
      this.files.value = stored?.files ?? {};
    });
    this.#held = stored ? heldAfter(this.snapshot(), stored.summary.revision) : NOTHING_HELD;
  }

  async #write(): Promise<void> {
    const changes = this.#changes;
    const conversation = this.snapshot();
    if (await this.#database.write(conversation, this.#held)) {
      this.#held = heldAfter(conversation, this.#held.revision + 1);
      this.#changesSaved = changes;
      return;
    }
    notify("copy", "Another tab changed this conversation, so this tab goes on in a copy of its own.");
    this.id.value = newId();
    this.#held = NOTHING_HELD;
    await this.#write();
  }
}

function heldAfter({ turns, files }: Conversation, revision: number): Held {
  return { revision, turns: Math.max(turns.length - 1, 0), files }; // The last turn may yet change.
}

/** A site's saved work in IndexedDB, shared by all of its tabs. */

import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import type { Files } from "../../runtime/api";
import { type Memory, type Summary, type Turn, VERSION } from "./format";

export interface Conversation {
  summary: Summary;
  memory: Memory;
  turns: Turn[];
  files: Files;
}

/** What of a conversation the database has already. */
export interface Held {
  revision: number;
  turns: number;
  files: Files | null;
}

export const NOTHING_HELD: Held = { revision: 0, turns: 0, files: null };

// A conversation is stored in parts, so that a save writes neither old turns nor unchanged files.
interface Stores extends DBSchema {
  summaries: { key: string; value: Summary };
  memories: { key: string; value: Memory };
  turns: { key: [string, number]; value: Turn };
  files: { key: string; value: Files };
  edits: { key: string; value: { app: string; source: string } };
}

const PARTS = ["summaries", "memories", "turns", "files"] as const;

function turnsOf(id: string, from = 0): IDBKeyRange {
  return IDBKeyRange.bound([id, from], [id, Infinity]);
}

export class Database {
  readonly #name: string;
  readonly #tabs: BroadcastChannel;
  #connection: Promise<IDBPDatabase<Stores>> | undefined;
  /** Called after each write, by this tab or another. */
  onChange = () => {};

  constructor(siteId: string) {
    this.#name = `tabcall-work:${new URL(".", location.href).pathname}:${siteId}`;
    this.#tabs = new BroadcastChannel(this.#name);
    this.#tabs.onmessage = () => this.onChange();
  }

  /** The newest first. */
  async summaries(): Promise<Summary[]> {
    const summaries = await (await this.#open()).getAll("summaries");
    return summaries.sort((a, b) => b.updated - a.updated);
  }

  /** The conversation, with its turns from `firstTurn` on. */
  async read(id: string, firstTurn = 0): Promise<Conversation | null> {
    const transaction = (await this.#open()).transaction(PARTS);
    const [summary, memory, turns, files] = await Promise.all([
      transaction.objectStore("summaries").get(id),
      transaction.objectStore("memories").get(id),
      transaction.objectStore("turns").getAll(turnsOf(id, firstTurn)),
      transaction.objectStore("files").get(id),
    ]);
    return summary && memory && files ? { summary, memory, turns, files } : null;
  }

  /** Writes all or nothing. False means that another tab has changed or deleted what was `held`. */
  async write({ summary, memory, turns, files }: Conversation, held: Held): Promise<boolean> {
    const { id } = summary;
    const transaction = (await this.#open()).transaction(PARTS, "readwrite");
    const stored = await transaction.objectStore("summaries").get(id);
    if ((stored?.revision ?? 0) !== held.revision) return false;
    await Promise.all([
      transaction.objectStore("memories").put(memory, id),
      ...turns
        .slice(held.turns)
        .map((turn, index) => transaction.objectStore("turns").put(turn, [id, held.turns + index])),
      files !== held.files && transaction.objectStore("files").put(files, id),
      transaction.objectStore("summaries").put({ ...summary, revision: held.revision + 1 }, id),
      transaction.done,
    ]);
    this.#announce();
    return true;
  }

  async delete(id: string): Promise<void> {
    const transaction = (await this.#open()).transaction(PARTS, "readwrite");
    await Promise.all([
      ...PARTS.map((part) => transaction.objectStore(part).delete(part === "turns" ? turnsOf(id) : id)),
      transaction.done,
    ]);
    this.#announce();
  }

  /** The source of each edited app, by its id. */
  async edits(): Promise<Map<string, string>> {
    const edits = await (await this.#open()).getAll("edits");
    return new Map(edits.map(({ app, source }) => [app, source]));
  }

  async writeEdit(app: string, source: string | null): Promise<void> {
    const database = await this.#open();
    await (source === null ? database.delete("edits", app) : database.put("edits", { app, source }, app));
    this.#announce();
  }

  #announce(): void {
    this.#tabs.postMessage(null);
    this.onChange();
  }

  async #open(): Promise<IDBPDatabase<Stores>> {
    const forget = () => {
      this.#connection = undefined;
    };
    this.#connection ??= openDB<Stores>(this.#name, VERSION, {
      upgrade(database) {
        for (const store of [...PARTS, "edits"] as const) database.createObjectStore(store);
      },
      // A newer page wants to upgrade the database, and would wait for ever on this tab.
      blocking: () => this.#connection?.then((database) => database.close()).then(forget),
      terminated: forget,
    });
    this.#connection.catch(forget);
    return this.#connection;
  }
}

/** What this tab shows. The address names it: `#app` or `#app/conversation`. */

import { effect, type Signal, signal, untracked } from "@preact/signals";
import type { Site } from "../../runtime/api";
import { Database } from "../work/database";
import { newId, type Summary } from "../work/format";
import { EditableApp } from "./app";
import { Chat } from "./chat";
import type { Engine } from "./engine";
import { attempt } from "./notices";
import { SavedConversation } from "./saved";

export function addressOf(app: string, conversation?: string): string {
  return `#${encodeURIComponent(app)}${conversation ? `/${conversation}` : ""}`;
}

export class Session {
  readonly database: Database;
  readonly apps: EditableApp[];
  readonly summaries = signal<readonly Summary[]>([]);
  readonly chat: Signal<Chat>;

  static async open(site: Site, engine: Engine): Promise<Session> {
    const session = new Session(site, engine);
    await session.#refresh();
    await session.#navigate();
    session.#watch();
    return session;
  }

  private constructor(
    readonly site: Site,
    readonly engine: Engine,
  ) {
    this.database = new Database(site.id);
    this.apps = site.apps.map((app) => new EditableApp(app, this.database, engine));
    this.chat = signal(this.#chatWith(this.#addressedApp()));
  }

  startAfresh(): void {
    history.pushState(null, "", addressOf(this.chat.value.app.id, newId()));
    this.#navigate();
  }

  #watch(): void {
    this.database.onChange = () => this.#refresh();
    addEventListener("hashchange", () => this.#navigate());
    addEventListener("beforeunload", (event) => this.chat.value.saved.unsaved && event.preventDefault());
    this.engine.rebuilt.subscribe((site) => {
      for (const app of this.apps)
        app.original.value = site?.apps.find(({ id }) => id === app.id) ?? app.original.value;
    });
    effect(() => {
      const { app, saved } = this.chat.value;
      history.replaceState(null, "", addressOf(app.id, saved.id.value));
    });
    effect(() => {
      const { app } = this.chat.value;
      app.recheck();
      return () => app.stopChecking();
    });
    effect(() => this.#warm());
  }

  /** Has the model read the tools while the user reads the page, and again after a reply without them. */
  #warm(): void {
    const { app, live, saved } = this.chat.value;
    if (this.engine.loading.value.stage !== "ready" || app.check.value.state !== "fine" || live.value) return;
    if (saved.turns.value.at(-1)?.peek().withoutTools === null) return;
    const options = untracked(() => ({ ...app.switches.value, app: app.runnable }));
    // Warming only saves time: a fault will be met again, and shown, by the run itself.
    this.engine.tabcall.warm(options).catch(() => {});
  }

  #addressedApp(): EditableApp {
    const [address] = location.hash.split("/");
    return this.apps.find((app) => addressOf(app.id) === address) ?? (this.apps[0] as EditableApp);
  }

  #chatWith(app: EditableApp, id?: string): Chat {
    return new Chat(new SavedConversation(this.database, app.id, id), app, this.engine);
  }

  /** Opens the addressed conversation, or else the app's latest. Leaving one stops its run. */
  async #navigate(): Promise<void> {
    const app = this.#addressedApp();
    const [, named] = /\/(\w{1,64})$/.exec(location.hash) ?? [];
    const stored = this.summaries.value.find(({ id, app: owner }) =>
      named ? id === named : owner === app.id,
    );
    const id = stored && stored.app !== app.id ? undefined : (stored?.id ?? named);
    const open = this.chat.value;
    const same = open.app === app && (id ?? open.saved.id.value) === open.saved.id.value;
    if (
      same ||
      (open.saved.failed && !confirm("This conversation could not be saved. Leave it, and lose it?"))
    ) {
      history.replaceState(null, "", addressOf(open.app.id, open.saved.id.value));
      return;
    }
    open.stop();
    this.chat.value = this.#chatWith(app, id);
    await this.#refresh();
  }

  async #refresh(): Promise<void> {
    const read = async () => {
      const edits = await this.database.edits();
      for (const app of this.apps) app.follow(edits.get(app.id) ?? null);
      this.summaries.value = await this.database.summaries();
      const { saved, live } = this.chat.value;
      const revision = this.summaries.value.find(({ id }) => id === saved.id.value)?.revision ?? 0;
      if (!live.value) await saved.follow(revision, () => live.value !== null);
    };
    await attempt("read your saved work", read, "Reload the page, and check that this site may store data.");
  }
}

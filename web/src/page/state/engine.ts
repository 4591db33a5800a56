/** Python and the model, and how far they have loaded. */

import { signal } from "@preact/signals";
import type { Failure, Progress, Site, Tabcall } from "../../runtime/api";
import { start } from "../../runtime/tabcall";
import { dismiss, notify } from "./notices";

export type Loading =
  | Progress
  | { stage: "asking"; bytes: number; reason: "large" | "unfinished"; answer(source: true | File[]): void }
  | { stage: "failed"; failure: Failure };

const BEGUN: Loading = { stage: "downloading", loaded: 0, total: 0 };

export class Engine {
  readonly loading = signal<Loading>(BEGUN);
  /** The site as `tabcall serve` has rebuilt it, after a save. */
  readonly rebuilt = signal<Site | null>(null);
  tabcall = this.#start();

  retry(): void {
    this.tabcall.close();
    this.loading.value = BEGUN;
    this.tabcall = this.#start();
  }

  #start(): Tabcall {
    const tabcall = start({
      device: new URLSearchParams(location.search).get("device"),
      serviceWorker: true,
      onNotice: ({ kind, message }) => notify(kind, message, kind === "app-fault" ? "error" : "info"),
      onSite: (site) => {
        dismiss("app-fault");
        this.rebuilt.value = site;
      },
      onProgress: (progress) => {
        const { stage } = this.loading.value;
        if (stage !== "asking" && stage !== "failed") this.loading.value = progress;
      },
      confirm: (bytes, reason) =>
        new Promise((resolve) => {
          const answer = (source: true | File[]) => {
            this.loading.value = BEGUN;
            resolve(source);
          };
          this.loading.value = { stage: "asking", bytes, reason, answer };
        }),
    });
    Object.assign(window, { tabcall: tabcall.ready });
    tabcall.ready.catch((failure: Failure) => {
      this.loading.value = { stage: "failed", failure };
    });
    return tabcall;
  }
}

/** Python and the model, and how far they have loaded. */

import { signal } from "@preact/signals";
import type { DeviceChoice, Failure, Progress, Site, Tabcall } from "../../runtime/api";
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
  /** The device in the page's address, which outlasts a reload. */
  readonly asked = signal(new URLSearchParams(location.search).get("device"));
  readonly choice = signal<DeviceChoice | null>(null);
  tabcall = this.#start();

  /** Loads again on `device`, or with null on the best that there is. */
  moveTo(device: string | null): void {
    const address = new URL(location.href);
    if (device) address.searchParams.set("device", device);
    else address.searchParams.delete("device");
    history.replaceState(null, "", address);
    this.asked.value = device;
    this.retry();
  }

  retry(): void {
    this.tabcall.close();
    dismiss("fell-back");
    dismiss("one-thread");
    this.choice.value = null;
    this.loading.value = BEGUN;
    this.tabcall = this.#start();
  }

  #start(): Tabcall {
    const tabcall = start({
      device: this.asked.value,
      serviceWorker: true,
      onDevice: (choice) => (this.choice.value = choice),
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
      if (tabcall === this.tabcall) this.loading.value = { stage: "failed", failure };
    });
    return tabcall;
  }
}

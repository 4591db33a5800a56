/** The banners at the top of the page. A new one replaces the last on its topic. */

import { signal } from "@preact/signals";

export interface Banner {
  topic: string;
  tone: "info" | "error";
  message: string;
}

export const banners = signal<readonly Banner[]>([]);

export function notify(topic: string, message: string, tone: Banner["tone"] = "info"): void {
  dismiss(topic);
  banners.value = [...banners.peek(), { topic, tone, message }];
}

export function dismiss(topic: string): void {
  banners.value = banners.peek().filter((banner) => banner.topic !== topic);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message || error.name : String(error);
}

/** Runs `work`, and gives its result. A failure becomes a banner, which the next success removes. */
export async function attempt<T>(what: string, work: () => Promise<T>, cure = ""): Promise<T | undefined> {
  try {
    const result = await work();
    dismiss(what);
    return result;
  } catch (error) {
    notify(what, `Could not ${what}: ${messageOf(error).replace(/\.$/, "")}. ${cure}`.trim(), "error");
    return undefined;
  }
}

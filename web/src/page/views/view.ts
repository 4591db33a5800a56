/** Which parts of the page are open. */

import { type Signal, signal } from "@preact/signals";
import type { Turn } from "../work/format";

export type Panel = "inspector" | "code";

export const panel = signal<Panel | null>(null);
/** Narrow screens hide the sidebar behind a button. */
export const menuOpen = signal(false);
/** The turn in the inspector. Null follows the latest. */
export const inspected = signal<Signal<Turn> | null>(null);

export function show(next: Panel | null): void {
  menuOpen.value = false;
  panel.value = next;
  // On a phone the panel replaces the chat, and with it the button that had the focus.
  requestAnimationFrame(() => document.getElementById(next ? "panel" : "conversation")?.focus());
}

/** The site that this script is part of. */

import { fetchLayout, type Layout, siteUpdated } from "./layout";

/** Scripts are at `files/<hash>/`. */
export const root = new URL("../..", import.meta.url).href;

const POLL_MS = 500;

let known: Promise<Layout> | undefined;

async function read(): Promise<Layout> {
  const layout = await fetchLayout(root);
  if (!import.meta.url.startsWith(root + layout.scripts.folder)) throw siteUpdated();
  return layout;
}

/** Read once, so that a page sees one deployment for as long as it is open. */
export function currentLayout(): Promise<Layout> {
  known ??= read().catch((error) => {
    known = undefined;
    throw error;
  });
  return known;
}

/** Reports each new layout of a live site, until `signal` aborts. */
export async function follow(
  signal: AbortSignal,
  changed: (now: Layout, before: Layout) => void,
): Promise<void> {
  let before = await currentLayout();
  while (before.live && !signal.aborted) {
    await new Promise((resume) => setTimeout(resume, POLL_MS));
    const now = await fetchLayout(root, "no-store").catch(() => before);
    if (now.scripts.folder !== before.scripts.folder || now.bundle.graph.path !== before.bundle.graph.path)
      return;
    if (JSON.stringify(now) === JSON.stringify(before)) continue;
    known = Promise.resolve(now);
    changed(now, before);
    before = now;
  }
}

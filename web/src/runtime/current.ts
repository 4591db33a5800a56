/** The site that this script is part of. */

import { fetchLayout, type Layout, siteUpdated } from "./layout";

/** Scripts are at `files/<hash>/`. */
export const root = new URL("../..", import.meta.url).href;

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

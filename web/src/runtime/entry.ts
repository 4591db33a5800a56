/** A site's `tabcall.js`. It names no build, so a copy in a browser's cache still finds the current one. */

import { fetchLayout } from "./layout";

const root = new URL(".", import.meta.url).href;
const { scripts } = await fetchLayout(root);
const current: typeof import("./api") = await import(`${root}${scripts.folder}tabcall.js`);

export const { site, start, load, storedBytes, freeStorage } = current;

/** What `tabcall.js` exports. `api.ts` describes it. */

import type * as api from "./api";
import { Client } from "./client";
import { currentLayout } from "./current";
import { assetsOf, sizeOf } from "./layout";

export { freeStorage, storedBytes } from "./offline";

export const site: typeof api.site = async () => {
  const layout = await currentLayout();
  const { id, demo, model, apps } = layout;
  return { id, demo, model, apps, bytes: sizeOf(assetsOf(layout)) };
};

export const start: typeof api.start = (options = {}) => new Client(options);

export const load: typeof api.load = (options) => start(options).ready;

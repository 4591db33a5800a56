/** What `tabcall.js` exports. `api.ts` describes it. */

import type * as api from "./api";
import { Client } from "./client";
import { currentLayout } from "./current";
import { siteOf } from "./layout";

export { freeStorage, storedBytes } from "./offline";

export const site: typeof api.site = () => currentLayout().then(siteOf);

export const start: typeof api.start = (options = {}) => new Client(options);

export const load: typeof api.load = (options) => start(options).ready;

/** The main thread's part in loading once: the service worker, and what the store keeps and drops. */

import { root } from "./current";
import { Downloader } from "./download";
import { type Asset, assetsOf, type Layout } from "./layout";
import { openStore, storeName } from "./store";

const ACTIVATION_WAIT_MS = 5000;
const HASHED_FOLDER = /files\/[0-9a-f]{16}\//g;
const RELOADED = `tabcall reloaded ${root}`;

/** Registers the service worker. If threads need its headers this reloads the page, once, and never returns. */
export async function enlistServiceWorker(): Promise<void> {
  const address = `${root}service-worker.js`;
  try {
    const present = await navigator.serviceWorker.getRegistration(root);
    if (present?.scope === root && present.active && present.active.scriptURL !== address) return;
    const active = navigator.serviceWorker.register(address).then(() => navigator.serviceWorker.ready);
    active.catch(() => {});
    const tried = sessionStorage.getItem(RELOADED);
    sessionStorage.removeItem(RELOADED);
    if (crossOriginIsolated || tried || window.top !== window) return; // A frame is isolated only with its parent.
    await Promise.race([active, new Promise((_, giveUp) => setTimeout(giveUp, ACTIVATION_WAIT_MS))]);
    sessionStorage.setItem(RELOADED, "yes");
  } catch {
    return; // Plain HTTP, or the browser refuses. The page works all the same, on one thread.
  }
  location.reload();
  await new Promise(() => {});
}

export async function missingFrom(assets: Asset[]): Promise<Asset[]> {
  const requests = (await (await openStore(root))?.keys()) ?? [];
  const stored = new Set(requests.map(({ url }) => url));
  return assets.filter(({ path }) => !stored.has(root + path));
}

/** Called when a deployment has loaded. If all of it is stored, it becomes the one that works offline. */
export async function keepForOffline(layout: Layout, withPage: boolean): Promise<void> {
  const store = await openStore(root);
  if (!store) return;
  try {
    if (withPage) await storePage(store, layout);
    await dropOtherDeployments(store);
  } catch {
    // The network or the disk gave out. The next load tries again, and this one is unharmed.
  }
}

async function storePage(store: Cache, layout: Layout): Promise<void> {
  const text = JSON.stringify(layout);
  const quiet = { downloaded() {}, notStored() {} };
  await new Downloader({ root, layout, picked: [] }, quiet).all(await missingFrom(layout.scripts.files));
  if ((await missingFrom([...assetsOf(layout, "wasm"), ...layout.scripts.files])).length)
    throw new Error("incomplete");
  const [page, entry] = await Promise.all([fetch(root), fetch(`${root}tabcall.js`)]);
  if (!entry.ok || !(await page.clone().text()).includes(layout.scripts.folder))
    throw new Error("superseded");
  await Promise.all([
    store.put(root, page),
    store.put(`${root}tabcall.js`, entry),
    store.put(`${root}site.json`, new Response(text)),
  ]);
}

/** Each open tab names its deployment's folders in a lock, so that no other tab deletes them. */
export function claim(layout: Layout): void {
  const name = `${storeName(root)} ${[...new Set(JSON.stringify(layout).match(HASHED_FOLDER))]}`;
  navigator.locks?.request(name, { mode: "shared" }, () => new Promise(() => {})).catch(() => {});
}

async function dropOtherDeployments(store: Cache): Promise<void> {
  const { held = [] } = await navigator.locks.query();
  const offline = (await (await store.match(`${root}site.json`))?.text()) ?? "";
  const inUse = held.map(({ name }) => name).join() + offline;
  for (const request of await store.keys()) {
    const folder = request.url.slice(root.length).match(HASHED_FOLDER)?.[0];
    if (folder && !inUse.includes(folder)) await store.delete(request);
  }
}

export async function storedBytes(): Promise<number> {
  const responses = (await (await openStore(root))?.matchAll()) ?? [];
  const blobs = await Promise.all(responses.map((response) => response.blob()));
  return blobs.reduce((sum, blob) => sum + blob.size, 0);
}

export async function freeStorage(): Promise<void> {
  await globalThis.caches?.delete(storeName(root));
}

/**
 * Adds the headers that threads need, where the host cannot, and answers from the store when offline.
 * It knows no deployment, so there is never an old one to wait for. See `offline.ts` for what is stored.
 */

import { openStore } from "./store";

interface FetchEvent extends Event {
  request: Request;
  respondWith(response: Promise<Response>): void;
  waitUntil(work: Promise<unknown>): void;
}

declare const self: {
  registration: ServiceWorkerRegistration;
  clients: { claim(): Promise<void> };
  skipWaiting(): void;
  addEventListener(type: "install" | "activate" | "fetch", listener: (event: FetchEvent) => void): void;
};

/** On a network that neither answers nor fails, a stored page is better than a wait. */
const PATIENCE_MS = 4000;
const root = self.registration.scope;

function isolated(response: Response): Response {
  if (!response.ok) return response;
  const headers = new Headers(response.headers);
  headers.set("Cross-Origin-Opener-Policy", "same-origin");
  headers.set("Cross-Origin-Embedder-Policy", "require-corp");
  return new Response(response.body, { headers });
}

async function storedFirst(event: FetchEvent): Promise<Response> {
  const store = await openStore(root);
  const stored = await store?.match(event.request.url);
  if (stored) return stored;
  const response = await fetch(event.request);
  // No file under `files/` is a page, so a page is a host's or a network's error, whatever its status.
  const isSound = response.ok && !response.headers.get("Content-Type")?.startsWith("text/html");
  // Scripts and styles have a destination. They are stored by the page, once it has checked their hashes.
  if (store && isSound && !event.request.destination) {
    event.waitUntil(store.put(event.request.url, response.clone()).catch(() => {}));
  }
  return response;
}

async function networkFirst(request: Request, key: string): Promise<Response> {
  const stored = await (await openStore(root))?.match(key);
  const fresh = fetch(request, { cache: "no-cache" });
  if (!stored) return fresh;
  const late = new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE_MS));
  const response = await Promise.race([fresh.catch(() => undefined), late]);
  // The site is gone. On localhost, the next project on this port should not inherit its headers.
  if (response?.status === 404 && key.endsWith("site.json")) void self.registration.unregister();
  return response && response.status < 500 ? response : stored;
}

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));
self.addEventListener("fetch", (event) => {
  const { request } = event;
  // `no-store` marks the downloads that check and store their own files.
  if (request.method !== "GET" || request.cache === "no-store" || !request.url.startsWith(root)) return;
  const path = request.url
    .slice(root.length)
    .replace(/[?#].*/, "")
    .replace(/^index\.html$/, "");
  if (/^files\/[0-9a-f]{16}\//.test(path)) event.respondWith(storedFirst(event).then(isolated));
  else if (["", "site.json", "tabcall.js"].includes(path)) {
    event.respondWith(networkFirst(request, root + path).then(isolated));
  }
});

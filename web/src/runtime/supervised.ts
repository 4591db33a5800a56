/** A worker's side of being watched by the main thread. */

import type { Channel } from "./channel";
import { Downloader } from "./download";
import type { Setup, Supervisor } from "./protocol";

type Main = Pick<Channel<Supervisor>, "call">;

/** No event tells a page that its worker has died, but the worker's locks are then released. */
export function showSignsOfLife(main: Main): void {
  if (!isSecureContext) return;
  const lock = `tabcall worker ${crypto.randomUUID()}`;
  const hold = () => main.call("alive", lock).then(() => new Promise(() => {}));
  navigator.locks.request(lock, hold).catch(() => {}); // Refused where storage is blocked.
}

export function downloaderFor(setup: Setup, main: Main): Downloader {
  return new Downloader(setup, {
    downloaded: (path, bytes) => main.call("downloaded", path, bytes),
    notStored: () => main.call("notStored"),
  });
}

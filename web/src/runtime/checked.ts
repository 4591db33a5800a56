/** Bytes in the store, with a checksum that shows if they have rotted there. It is far quicker than SHA-256. */

import xxhash from "xxhash-wasm";

export type Bytes = Uint8Array<ArrayBuffer>;

/** The hasher copies what it is given, and never returns the memory. */
const PIECE_BYTES = 1 << 16;

let hasher: ReturnType<typeof xxhash> | undefined;

/** `origin` says what the bytes were made from, so that they pass for nothing else. */
async function checksum(bytes: Bytes, origin: string): Promise<string> {
  hasher ??= xxhash();
  const hash = (await hasher).create64().update(origin);
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) hash.update(bytes.subarray(at, at + PIECE_BYTES));
  return hash.digest().toString(16);
}

/** Whether it was stored. `put` is atomic, so a full disk or a closed tab leaves no half of a file. */
export async function write(
  store: Cache | undefined,
  key: string,
  origin: string,
  bytes: Bytes,
): Promise<boolean> {
  if (!store) return false;
  const headers = {
    Checksum: await checksum(bytes, origin),
    "Content-Length": `${bytes.length}`,
    "Content-Type": key.endsWith(".css") ? "text/css" : "text/javascript", // Nothing else is read by type.
  };
  return store.put(key, new Response(bytes, { headers })).then(
    () => true,
    () => false,
  );
}

/** What is stored, and whether it is just what `write` was given. */
export async function read(
  store: Cache | undefined,
  key: string,
  origin: string,
): Promise<[Bytes | undefined, boolean]> {
  try {
    const response = await store?.match(key);
    if (!response) return [undefined, false];
    const bytes = new Uint8Array(await (await response.blob()).arrayBuffer()); // Chromium then copies less.
    return [bytes, response.headers.get("Checksum") === (await checksum(bytes, origin))];
  } catch {
    return [undefined, false]; // The browser evicted it while we read.
  }
}

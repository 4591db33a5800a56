/** The site's own part of Cache Storage, which the main thread, the workers and the service worker share. */

/** Made in the tab to speed up later starts, so they give way to any file that must be downloaded. */
export const SNAPSHOT = {
  files: "python-files.zip",
  memory: "python-memory.bin",
  tokenizer: "tokenizer-tables.json",
};

export function storeName(root: string): string {
  return `tabcall ${root}`;
}

/** Nothing on plain HTTP, or where the user has blocked storage. */
export async function openStore(root: string): Promise<Cache | undefined> {
  return globalThis.caches?.open(storeName(root)).catch(() => undefined);
}

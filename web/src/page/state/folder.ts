/** A conversation's working folder: what may be added to it, and how it reads as a tree. */

import type { Files } from "../../runtime/api";
import { size } from "../text/units";

// The sandbox takes no more.
const MAX_BYTES = 100_000_000;
const MAX_ENTRIES = 2_000;

type Added = [name: string, data: Uint8Array];

export interface Entry {
  name: string;
  path: string;
  data: Uint8Array | null;
  children: Entry[];
}

/** Reads `dropped`, unless it would make `files` too large. */
export async function read(dropped: File[], files: Files): Promise<Added[]> {
  const sizes = [
    ...Object.values(files).map((data) => data?.length ?? 0),
    ...dropped.map((file) => file.size),
  ];
  if (sizes.length > MAX_ENTRIES || sizes.reduce((a, b) => a + b, 0) > MAX_BYTES) {
    throw new Error(
      `a conversation holds up to ${size(MAX_BYTES)} in ${MAX_ENTRIES} files. Add fewer, or remove some`,
    );
  }
  return Promise.all(
    dropped.map(async (file): Promise<Added> => {
      const data = await file.bytes().catch(() => {
        throw new Error(`${file.name} cannot be read. If it is a folder, add the files in it`);
      });
      return [file.name.normalize(), data];
    }),
  );
}

/** Nothing is overwritten: a second `data.csv` becomes `data-2.csv`. */
export function withAdded(existing: Files, added: Added[]): { files: Files; names: string[] } {
  const files = new Map(Object.entries(existing));
  const names = added.map(([wanted, data]) => {
    let name = wanted;
    for (let copy = 2; files.has(name); copy++) name = wanted.replace(/(?<=.)(\.[^.]*)?$/, `-${copy}$1`);
    files.set(name, data);
    return name;
  });
  return { files: Object.fromEntries(files), names };
}

export function without(files: Files, path: string): Files {
  return Object.fromEntries(Object.entries(files).filter(([other]) => !`${other}/`.startsWith(`${path}/`)));
}

export function tree(files: Files): Entry[] {
  const root: Entry = { name: "", path: "", data: null, children: [] };
  const entries = new Map([["", root]]);
  const entryAt = (path: string): Entry => {
    let entry = entries.get(path);
    if (!entry) {
      const slash = path.lastIndexOf("/");
      entry = { name: path.slice(slash + 1), path, data: null, children: [] };
      entries.set(path, entry);
      entryAt(path.slice(0, Math.max(slash, 0))).children.push(entry);
    }
    return entry;
  };
  for (const path of Object.keys(files).sort()) entryAt(path).data = files[path] ?? null;
  return root.children;
}

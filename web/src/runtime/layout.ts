/** `site.json`, as `tabcall_web` writes it. Paths are relative to the site, and those of folders end in `/`. */

import type { App, Device, JsonObject, ModelInfo, Site } from "./api";
import { failure } from "./failure";

/** A file whose path holds a hash, so that what is at that path never changes. */
export interface Asset {
  path: string;
  size: number;
  sha256: string;
  /** Where to fetch it, if not from the site. */
  url?: string;
}

export interface Shape {
  layers: number;
  kv_heads: number;
  head_size: number;
  vocabulary: number;
  max_context: number;
}

/** An int8 matrix [inputs, outputs] in a weight file. */
export interface Repack {
  file: string;
  offset: number;
  tiles: number;
  inputs: number;
  outputs: number;
}

/** After `tokens`, a sound runtime finds `ids` best, with these `logits`, each to within `tolerance`. */
export interface KnownAnswer {
  tokens: number[];
  ids: number[];
  logits: number[];
  tolerance: number;
}

/** What only WebGPU needs. Its graph reads the bundle's own weights. */
export interface Gpu {
  /** `wasm` is too large for one file, so it comes as byte ranges, in order. */
  engine: { library: Asset; script: Asset; wasm: Asset[] };
  graph: Asset;
  repack: Repack[];
  known_answer: KnownAnswer;
}

export interface Layout {
  version: 1;
  id: string;
  demo: boolean;
  /** Set by a server that rewrites this file on each save. `fault` says why the latest save was not taken. */
  live?: { fault: string | null };
  model: ModelInfo;
  apps: App[];
  scripts: { folder: string; files: Asset[] };
  /** Fetched only once a model runs code. */
  sandbox: { folder: string };
  python: {
    folder: string;
    lock: JsonObject;
    script: Asset;
    wasm: Asset;
    library: Asset;
    /** Where packages go in Python's file system. */
    packages: string;
    /** The wheels of tabcall and of what it needs. */
    core: Asset[];
    /** Those that the apps add. */
    wheels: Asset[];
    /** Zip files with the local modules and data of apps, by the `file_name` of each. */
    companions: Record<string, Asset>;
  };
  engine: { script: Asset; wasm: Asset };
  bundle: {
    card: JsonObject;
    format: string | null;
    shape: Shape;
    graph: Asset;
    weights: Asset[];
    tokenizer: Asset;
  };
  gpu: Gpu | null;
}

export async function fetchLayout(root: string, cache: RequestCache = "no-cache"): Promise<Layout> {
  const address = `${root}site.json`;
  try {
    return await (await fetch(address, { cache })).json();
  } catch {
    throw failure(
      "LoadError",
      `${address} cannot be read. Check the connection, and that the whole site is served over HTTP.`,
    );
  }
}

export function siteUpdated(): Error {
  return failure("SiteUpdated", "This site has been updated since the page was opened. Reload the page.");
}

export function pythonAssets({ python, bundle }: Layout): Asset[] {
  const { script, wasm, library, core, wheels, companions } = python;
  return [script, wasm, library, ...core, ...wheels, ...Object.values(companions), bundle.tokenizer];
}

/** What either device needs. WebAssembly's engine is among them, so that falling back needs no network. */
export function modelAssets({ engine, bundle }: Layout): Asset[] {
  return [engine.script, engine.wasm, bundle.graph, ...bundle.weights];
}

export function gpuAssets({ engine, graph }: Gpu): Asset[] {
  return [engine.library, engine.script, ...engine.wasm, graph];
}

/** All that a load waits for. */
export function assetsOf(layout: Layout, device: Device): Asset[] {
  const more = device === "webgpu" && layout.gpu ? gpuAssets(layout.gpu) : [];
  return [...pythonAssets(layout), ...modelAssets(layout), ...more];
}

export function sizeOf(assets: Asset[]): number {
  return assets.reduce((sum, asset) => sum + asset.size, 0);
}

export function siteOf(layout: Layout): Site {
  const { id, demo, model, apps } = layout;
  return { id, demo, model, apps, bytes: sizeOf(assetsOf(layout, "wasm")) };
}

export function nameOf(asset: Asset): string {
  return decodeURIComponent(asset.path.slice(asset.path.lastIndexOf("/") + 1));
}

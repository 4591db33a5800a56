/** Gets files from the store, the user's disk or the network, and trusts none until its hash is right. */

import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { type Bytes, read, write } from "./checked";
import { failure } from "./failure";
import { type Asset, fetchLayout, nameOf, siteUpdated } from "./layout";
import type { Setup, Supervisor } from "./protocol";
import { openStore, SNAPSHOT } from "./store";

export type BytesOf = (asset: Asset) => Bytes;

const AT_ONCE = 3;
const RETRY_WAITS_MS = [250, 1000, 3000];
const STALL_MS = 30_000;
const REPORT_EVERY_MS = 100;

/** A download that went wrong in a way that we can name. */
class BadResponse extends Error {}

async function isIntact(asset: Asset, bytes: Bytes): Promise<boolean> {
  if (bytes.length !== asset.size) return false;
  const digest = isSecureContext
    ? new Uint8Array(await crypto.subtle.digest("SHA-256", bytes))
    : sha256(bytes);
  return bytesToHex(digest) === asset.sha256;
}

export class Downloader {
  constructor(
    private readonly setup: Omit<Setup, "context" | "device">,
    private readonly report: Pick<Supervisor, "downloaded" | "notStored">,
  ) {}

  /** Fetches `assets` a few at a time, and gives a way to look up the bytes of each. */
  async all(assets: Asset[]): Promise<BytesOf> {
    const found = new Map<Asset, Bytes>();
    const waiting = assets.values();
    const store = await openStore(this.setup.root);
    const work = async () => {
      for (const asset of waiting) found.set(asset, await this.#get(asset, store));
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    return (asset) => found.get(asset) as Bytes;
  }

  async #get(asset: Asset, store: Cache | undefined): Promise<Bytes> {
    const key = this.setup.root + asset.path;
    let [bytes, isSound] = await read(store, key, asset.sha256);
    // What the service worker stored has no checksum.
    if (!bytes || !(isSound || (await isIntact(asset, bytes)))) {
      bytes = (await this.#picked(asset)) ?? (await this.#fetchPatiently(asset, store !== undefined));
      await this.#keep(asset, bytes, store);
    }
    this.report.downloaded(asset.path, asset.size);
    return bytes;
  }

  async #keep({ path, sha256 }: Asset, bytes: Bytes, store: Cache | undefined): Promise<void> {
    const { root } = this.setup;
    const save = () => write(store, root + path, sha256, bytes);
    if (await save()) return;
    await Promise.allSettled(Object.values(SNAPSHOT).map((name) => store?.delete(root + name)));
    if (!(await save())) this.report.notStored();
  }

  async #picked(asset: Asset): Promise<Bytes | undefined> {
    const { picked, layout } = this.setup;
    const { graph, weights, tokenizer } = layout.bundle;
    if (!picked.length || ![graph, layout.gpu?.graph, tokenizer, ...weights].includes(asset))
      return undefined;
    const file = picked.find(({ name }) => name === nameOf(asset));
    const bytes = file && new Uint8Array(await file.arrayBuffer());
    if (bytes && (await isIntact(asset, bytes))) return bytes;
    throw failure(
      "LoadError",
      `${nameOf(asset)} is ${file ? "not the one that this site uses" : "not among the files you chose"}. ` +
        `Choose every file of the ${layout.model.precision} bundle of ${layout.model.name}, or download it.`,
    );
  }

  async #fetchPatiently(asset: Asset, storing: boolean): Promise<Bytes> {
    for (let tries = 0; ; tries++) {
      try {
        // The HTTP cache would keep a second copy of what we store, and would repeat a bad answer.
        return await this.#fetch(asset, storing || tries ? "no-store" : "default");
      } catch (error) {
        if (error instanceof RangeError) throw error; // Out of memory, which the network cannot cure.
        const wait = RETRY_WAITS_MS[tries];
        if (wait === undefined) throw await this.#giveUp(asset, error);
        await new Promise((resume) => setTimeout(resume, wait));
      }
    }
  }

  async #fetch(asset: Asset, cache: RequestCache): Promise<Bytes> {
    const bytes = new Uint8Array(asset.size);
    const connection = new AbortController();
    let [filled, reported, heard] = [0, 0, performance.now()];
    const watchdog = setInterval(() => performance.now() - heard > STALL_MS && connection.abort(), 1000);
    try {
      const address = new URL(asset.url ?? asset.path, this.setup.root);
      const response = await fetch(address, { cache, signal: connection.signal });
      if (!response.ok || !response.body) throw new BadResponse(`the server answered ${response.status}`);
      const reader = response.body.getReader();
      for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
        if (filled + piece.value.length > bytes.length) break;
        bytes.set(piece.value, filled);
        filled += piece.value.length;
        heard = performance.now();
        if (heard - reported > REPORT_EVERY_MS) {
          reported = heard;
          this.report.downloaded(asset.path, filled);
        }
      }
      if (await isIntact(asset, bytes)) return bytes;
      const isPage = response.headers.get("Content-Type")?.startsWith("text/html");
      throw new BadResponse(isPage ? "the server sent a web page in its place" : "it arrives damaged");
    } finally {
      clearInterval(watchdog);
      connection.abort();
    }
  }

  async #giveUp(asset: Asset, error: unknown): Promise<Error> {
    const current = await fetchLayout(this.setup.root).catch(() => this.setup.layout);
    if (!JSON.stringify(current).includes(asset.sha256)) return siteUpdated();
    const [cause, cure] =
      error instanceof BadResponse
        ? [
            error.message,
            "If this network has a sign-in page, sign in; otherwise the site must be uploaded again",
          ]
        : [
            "the connection failed",
            `Check the network${asset.url ? `, and that ${asset.url} allows CORS` : ""}`,
          ];
    return failure(
      "LoadError",
      `${nameOf(asset)} could not be downloaded: ${cause}. ${cure}. Then try again: what has arrived is kept.`,
    );
  }
}

/** An address for `import`. Hosts disagree about the type of `.mjs`, and these bytes have been checked. */
export function moduleAddress(bytes: Bytes): string {
  return URL.createObjectURL(new Blob([bytes], { type: "text/javascript" }));
}

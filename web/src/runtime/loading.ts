/** From nothing to two running workers: the checks, the questions and the progress on the way. */

import type { Device, DeviceChoice, LoadOptions, Notice, Progress } from "./api";
import { currentLayout, follow, root } from "./current";
import { chooseDevice, onWasm } from "./device";
import { failure } from "./failure";
import { Jobs } from "./jobs";
import { type Asset, assetsOf, type Layout, siteOf, sizeOf } from "./layout";
import { claim, enlistServiceWorker, keepForOffline, missingFrom } from "./offline";
import type { Setup } from "./protocol";
import { unlessAborted } from "./streams";

const LARGE_DOWNLOAD_BYTES = 50_000_000;
/** A pass is bound by memory, and past this many threads they mostly wait for each other. */
const MOST_THREADS = 8;
const LOOPBACK = /^(localhost|.*\.localhost|127(\.\d+){3}|\[::1\])$/;

const ONE_THREAD =
  "The model runs on one thread, which is slower, because this page is not cross-origin isolated. " +
  "Serve it over HTTPS with the headers Cross-Origin-Opener-Policy: same-origin and " +
  "Cross-Origin-Embedder-Policy: require-corp.";
const NOT_STORED =
  "The browser would not store the model, so the next visit downloads it again. " +
  "Storing needs HTTPS, a window that is not private, and free disk space.";

/** A mark that outlives the tab, so that a load which took the tab down with it is noticed. */
const attempt = {
  key: `tabcall loading ${root}`,
  mark(underWay: boolean): boolean {
    try {
      const was = localStorage.getItem(this.key) !== null;
      if (underWay) localStorage.setItem(this.key, "");
      else localStorage.removeItem(this.key);
      return was;
    } catch {
      return false; // Storage is blocked.
    }
  },
};

function wholeNumber(name: string, value: number, most: number): number {
  if (Number.isInteger(value) && value >= 1 && value <= most) return value;
  throw failure("LoadError", `${name} cannot be ${value}. Use a whole number from 1 to ${most}.`);
}

function firstSentence(text: string): string {
  return text.replace(/(\.(\s|$)|\n).*/s, "");
}

export class Loading {
  readonly notices: Notice[] = [];
  readonly threads: number;
  device: Device = "wasm";
  /** Resolves once the workers have been started. */
  readonly jobs: Promise<Jobs>;
  readonly finished: Promise<void>;
  readonly #cancelled = new AbortController();
  readonly #loaded = new Map<string, number>();
  #total = 0;
  #stage: Progress["stage"] = "downloading";

  constructor(private readonly options: LoadOptions) {
    const wanted = options.threads ?? Math.min(navigator.hardwareConcurrency, MOST_THREADS);
    this.threads = crossOriginIsolated ? wanted : 1;
    this.jobs = this.#begin();
    this.finished = this.#finish();
  }

  cancel(reason: Error): void {
    this.#cancelled.abort(reason);
  }

  async #begin(): Promise<Jobs> {
    const { signal } = this.#cancelled;
    const setup = await unlessAborted(this.#prepare(), signal);
    const jobs = new Jobs(setup, this.threads, {
      downloaded: (path, bytes) => this.#downloaded(path, bytes),
      notStored: () => this.#noticeOnce({ kind: "not-stored", message: NOT_STORED }),
      notice: (notice) => this.#notice(notice),
      gpuFailed: (cause) => this.#settle(onWasm(`WebGPU failed: ${firstSentence(cause)}`), "webgpu"),
    });
    signal.addEventListener("abort", () => jobs.close(signal.reason));
    void follow(signal, (now, before) => this.#edited(jobs, now, before));
    return jobs;
  }

  #edited(jobs: Jobs, now: Layout, before: Layout): void {
    if (JSON.stringify(now.python) !== JSON.stringify(before.python)) jobs.reinstall(now);
    if (now.live?.fault) this.#notice({ kind: "app-fault", message: now.live.fault });
    else this.options.onSite?.(siteOf(now));
  }

  async #finish(): Promise<void> {
    const jobs = await this.jobs;
    try {
      await jobs.python().ready;
    } catch (error) {
      this.cancel(error as Error);
      throw error;
    } finally {
      attempt.mark(false);
    }
    await keepForOffline(await currentLayout(), this.options.serviceWorker ?? false);
    this.#report("ready");
  }

  async #prepare(): Promise<Setup> {
    const { device, serviceWorker, threads } = this.options;
    const layout = await currentLayout();
    wholeNumber("threads", threads ?? 1, 256);
    const context = wholeNumber(
      "context",
      this.options.context ?? layout.model.context,
      layout.bundle.shape.max_context,
    );
    const choice = await chooseDevice(layout, context, device);
    if (serviceWorker) await enlistServiceWorker();
    this.#cancelled.signal.throwIfAborted(); // Whoever closed this load may have begun another.
    claim(layout);
    if (layout.model.note) this.#notice({ kind: "stand-in", message: layout.model.note });
    this.#settle(choice, device);
    const assets = assetsOf(layout, choice.device);
    const picked = await this.#consent(assets);
    this.#total = sizeOf(assets);
    this.#report("downloading");
    return { root, layout, picked, context, device: choice.device };
  }

  #settle(choice: DeviceChoice, wanted: LoadOptions["device"]): void {
    this.device = choice.device;
    this.options.onDevice?.(choice);
    if (choice.device === "webgpu") return;
    if (wanted === "webgpu") this.#notice({ kind: "fell-back", message: choice.reason });
    if (!crossOriginIsolated && this.options.threads !== 1)
      this.#notice({ kind: "one-thread", message: ONE_THREAD });
  }

  /** The files that the user gave in place of a download, if any. */
  async #consent(assets: Asset[]): Promise<File[]> {
    const bytes = sizeOf(await missingFrom(assets));
    this.#cancelled.signal.throwIfAborted();
    const unfinished = attempt.mark(true);
    const reason = unfinished ? "unfinished" : bytes > LARGE_DOWNLOAD_BYTES ? "large" : null;
    if (!reason || !this.options.confirm || LOOPBACK.test(location.hostname)) return [];
    attempt.mark(unfinished); // Leaving the question unanswered is no attempt.
    const answer = await this.options.confirm(bytes, reason);
    if (!answer) throw failure("Declined", "The model was not loaded, because the download was declined.");
    attempt.mark(true);
    return answer === true ? [] : [...answer];
  }

  #downloaded(path: string, bytes: number): void {
    if (this.#stage !== "downloading") return; // A replaced worker reads its files again.
    this.#loaded.set(path, Math.max(bytes, this.#loaded.get(path) ?? 0));
    this.#report(this.#bytesLoaded() < this.#total ? "downloading" : "starting");
  }

  #bytesLoaded(): number {
    return [...this.#loaded.values()].reduce((sum, bytes) => sum + bytes, 0);
  }

  #report(stage: Progress["stage"]): void {
    if (this.#cancelled.signal.aborted) return;
    this.#stage = stage;
    this.options.onProgress?.({ stage, loaded: this.#bytesLoaded(), total: this.#total });
  }

  #noticeOnce(notice: Notice): void {
    if (!this.notices.some(({ kind }) => kind === notice.kind)) this.#notice(notice);
  }

  #notice(notice: Notice): void {
    this.notices.push(notice);
    if (this.options.onNotice) this.options.onNotice(notice);
    else console.warn(`tabcall: ${notice.message}`);
  }
}

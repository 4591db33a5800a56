/** The core worker's end of each sandbox. Python drives it, from `tabcall_sandbox.host`. */

import { failure } from "../runtime/failure";
import { PYODIDE_FILES, type ToPage, type ToSandbox } from "./messages";

/** Above a full working folder in base64, and low enough for the core's interpreter to hold. */
const MAX_REPLY_CHARACTERS = 150_000_000;

/** The addresses, ending in a slash, of the site's folders. */
export type Folders = { sandbox: string; pyodide: string };

/** The browser refuses a file that does not fit `integrity`, so the service worker never keeps a damaged one. */
async function download(folder: string, name: string, integrity = ""): Promise<Response> {
  const response = await fetch(folder + name, { integrity }).catch(() => null);
  if (response?.ok && !response.headers.get("Content-Type")?.startsWith("text/html")) return response;
  throw failure(
    "LoadError",
    `${name} could not be downloaded. Its first use needs the network: check that, or reload the page`,
  );
}

async function bytes(folder: string, name: string, integrity?: string): Promise<ArrayBuffer> {
  return (await download(folder, name, integrity)).arrayBuffer();
}

class Sandbox {
  readonly #channel = new MessageChannel();
  readonly #alarm = new MessageChannel();
  #closed = false;

  constructor(
    private readonly id: number,
    private readonly page: MessagePort,
    private readonly folders: Folders,
  ) {}

  async boot(lock: string): Promise<void> {
    const [script, files] = await Promise.all([
      download(this.folders.sandbox, "worker.js").then((response) => response.text()),
      Promise.all(
        PYODIDE_FILES.map(async (name) => [name, await bytes(this.folders.pyodide, name)] as const),
      ),
    ]);
    if (this.#closed) return; // Stopped during the download: nobody would remove a frame made now.
    this.#tellPage({ kind: "open", id: this.id, script }, [this.#channel.port2, this.#alarm.port2]);
    await this.#send(
      { kind: "boot", lock, files: Object.fromEntries(files) },
      files.map(([, file]) => file),
    );
  }

  async install(name: string, integrity: string): Promise<void> {
    const archive = await bytes(this.folders.sandbox, name, integrity);
    await this.#send({ kind: "install", archive }, [archive]);
  }

  ask(request: string): Promise<string> {
    return this.#send({ kind: "ask", request }, []);
  }

  close(): void {
    this.#closed = true;
    this.#channel.port1.close();
    this.#alarm.port1.close();
    this.#tellPage({ kind: "close", id: this.id }, []);
  }

  #tellPage(message: ToPage, ports: MessagePort[]): void {
    this.page.postMessage(message, ports);
  }

  #send(message: ToSandbox, transfer: ArrayBuffer[]): Promise<string> {
    return new Promise((resolve, reject) => {
      const fail = (reason: unknown) =>
        reject(new Error(typeof reason === "string" ? reason.slice(-2000) : "no reason given"));
      this.#alarm.port1.onmessage = ({ data }) => fail(data);
      this.#channel.port1.onmessage = ({ data }) => {
        if (data?.kind !== "done" || typeof data.reply !== "string") fail(data?.reason);
        else if (data.reply.length > MAX_REPLY_CHARACTERS) fail("its reply is too large");
        else resolve(data.reply);
      };
      this.#channel.port1.postMessage(message, transfer);
    });
  }
}

/** The module that Python imports as `tabcall_frames`. `page` is the port from `hostFrames`. */
export function sandboxes(page: MessagePort, folders: Folders) {
  let count = 0;
  return {
    create: () => new Sandbox(count++, page, folders),
    catalogue: async () => (await download(folders.sandbox, "catalogue.json")).text(),
  };
}

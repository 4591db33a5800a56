/** The worker that runs the core and the app's tools. All that it decides is in `tabcall_worker`. */

import type { PyodideAPI } from "pyodide";
import type { PyProxy } from "pyodide/ffi";
import { sandboxes } from "../../sandbox/client";
import type { Files } from "../api";
import { Channel } from "../channel";
import { explain, type Fault, failure, toFault } from "../failure";
import { pythonAssets } from "../layout";
import type { PythonSupervisor, PythonWorker, Setup, Stepper, Verb } from "../protocol";
import { downloaderFor, showSignsOfLife } from "../supervised";
import { startInterpreter } from "./interpreter";
import { explainFailedFetches, send } from "./requests";
import { preparedTokenizer } from "./snapshot";
import { loadTokenizer } from "./tokenizer";

/** `tabcall_worker.session.Session`. */
interface Session {
  /** Resolves to the JSON of a `Fault`, if there was one. */
  perform(job: number, verb: Verb, request: string): Promise<string | undefined>;
  cancel(job: number): void;
  replace_files(entries: [string, Uint8Array | undefined][]): string | undefined;
}

let session: Session;
let attach: () => Promise<void>;

/** `tabcall_worker.bridge.Page`. */
function pageFor(interrupt: Int32Array | null) {
  return {
    emit: (job: number, event: string) => void main.call("emit", job, event),
    ask: (job: number, question: "approve" | "tool", call: string) => main.call("ask", job, question, call),
    send: (request: string, body: PyProxy | undefined) => send(request, body?.toJs()),
    interrupted_job: () => interrupt?.[1] ?? 0,
    files_changed(job: number, entries: PyProxy) {
      const pairs: [string, Uint8Array | undefined][] = entries.toJs();
      const files: Files = Object.fromEntries(pairs.map(([path, bytes]) => [path, bytes ?? null]));
      void main.call("filesChanged", job, files);
    },
  };
}

/** `tabcall_worker.bridge.Engine`. */
function engineFor(setup: Setup, tokenizer: string, port: MessagePort) {
  const model = new Channel<Stepper>(port);
  const integers = (json: string) => Int32Array.from(JSON.parse(json));
  return {
    ...loadTokenizer(tokenizer),
    context: setup.context,
    step: (start: number, tokens: string, keep: number) => model.call("step", start, integers(tokens), keep),
    logits: (row: number, ids: string) => model.call("logits", row, integers(ids)),
  };
}

/** `os._exit`, a stack overflow or a trap leaves Pyodide unusable, and its promises pending for ever. */
function watchForFatalErrors(pyodide: PyodideAPI): void {
  const report = (error: unknown) => main.call("crashed", toFault(error).message);
  Reflect.get(pyodide, "_api").on_fatal = report;
  self.onunhandledrejection = ({ reason }) => reason?.name === "Exit" && report(reason);
}

function raise(fault: string | undefined): void {
  if (!fault) return;
  const { name, message, line }: Fault = JSON.parse(fault);
  throw failure(name, message, line ?? undefined);
}

const verbs: PythonWorker = {
  async boot(setup, model, frames, interrupt) {
    const { root, layout } = setup;
    try {
      const bytesOf = await downloaderFor(setup, main).all(pythonAssets(layout));
      explainFailedFetches(); // First, because Python's modules keep the `fetch` that they find.
      const pyodide = await startInterpreter(setup, bytesOf);
      watchForFatalErrors(pyodide);
      const folders = { sandbox: root + layout.sandbox.folder, pyodide: root + layout.python.folder };
      pyodide.registerJsModule("tabcall_frames", sandboxes(frames, folders));
      const pageModel = pyodide.globals.get("model");
      session = pyodide.pyimport("tabcall_worker.session").Session.in_pyodide(pageFor(interrupt), pageModel);
      if (interrupt) pyodide.setInterruptBuffer(interrupt);
      attach = async () => pageModel.attach(engineFor(setup, await preparedTokenizer(setup, bytesOf), model));
    } catch (error) {
      console.error(error);
      throw explain("LoadError", "starting Python", error);
    }
  },
  async attach() {
    try {
      await attach();
    } catch (error) {
      console.error(error);
      throw explain("LoadError", "reading the model's tokenizer", error);
    }
  },
  perform: async (job, verb, request) => raise(await session.perform(job, verb, request)),
  cancel: (job) => session.cancel(job),
  replaceFiles: (files) =>
    raise(session.replace_files(Object.entries(files).map(([path, bytes]) => [path, bytes ?? undefined]))),
};

const main = new Channel<PythonSupervisor>(self, verbs);
showSignsOfLife(main);

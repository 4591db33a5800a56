/** The main thread's part: making and removing sandboxed frames. No data passes through it. */

import type { ToPage } from "./messages";

/** A frame's worker inherits this, and with no `allow-same-origin` it has no storage either. */
const POLICY = "default-src 'none'; script-src 'unsafe-inline' 'wasm-unsafe-eval' blob:; worker-src data:";

/** `srcdoc` also inherits the page's policy, which allows this script by its hash: change both together. */
const BOOTSTRAP =
  'onmessage=({source,data,ports:[port,alarm]})=>{if(source!==parent)return;self.worker=new Worker(data,{type:"module"});worker.onerror=e=>alarm.postMessage(e.message);worker.postMessage(0,[port])}';

function addFrame(script: string, ports: MessagePort[]): HTMLIFrameElement {
  const frame = document.createElement("iframe");
  frame.sandbox.add("allow-scripts");
  frame.hidden = true;
  frame.title = "Python sandbox";
  frame.srcdoc = `<meta http-equiv="Content-Security-Policy" content="${POLICY}"><script>${BOOTSTRAP}</script>`;
  // A worker that is loaded from any other kind of address inherits no policy.
  const address = `data:text/javascript,${encodeURIComponent(script)}`;
  frame.addEventListener("load", () => frame.contentWindow?.postMessage(address, "*", ports), { once: true });
  document.body.append(frame);
  return frame;
}

/** Serve the worker that is given `port`. Call `close` when that worker ends, to stop the code it ran. */
export function hostFrames(): { port: MessagePort; close(): void } {
  const frames = new Map<number, HTMLIFrameElement>();
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data, ports }: MessageEvent<ToPage>) => {
    if (data.kind === "open") {
      frames.set(data.id, addFrame(data.script, [...ports]));
    } else {
      frames.get(data.id)?.remove();
      frames.delete(data.id);
    }
  };
  return {
    port: port2,
    close() {
      port1.onmessage = null;
      port1.close();
      for (const frame of frames.values()) frame.remove();
    },
  };
}

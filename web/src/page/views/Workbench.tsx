/** The app's file in an editor, with the schemas that it gives. */

import { useEffect, useRef } from "preact/hooks";
import type { EditableApp } from "../state/app";
import { attempt } from "../state/notices";
import { counted } from "../text/units";
import { confirmed, download } from "./controls";
import { Schemas } from "./Schemas";

export function Workbench({ app }: { app: EditableApp }) {
  const host = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const closing = new AbortController();
    attempt(
      "load the editor",
      async () => (await import("./editor")).mountEditor(host.current as HTMLElement, app, closing.signal),
      "Check the connection, and reload the page.",
    );
    return () => closing.abort();
  }, []);

  const { file_name } = app.original.value;
  const edited = app.edit.value !== null;
  return (
    <div class="panel-body">
      <div class="actions">
        <code>{file_name}</code>
        {edited && <span class="tag">Edited</span>}
        <button
          type="button"
          class="small end"
          disabled={!edited}
          onClick={confirmed(`Discard your edits to ${file_name}?`, () => app.write(null))}
        >
          Reset
        </button>
        <button type="button" class="small" onClick={() => download(file_name, app.source.value)}>
          Download
        </button>
      </div>
      <div class="editor" ref={host} />
      <CheckStatus app={app} />
      <section>
        <h3>Tool schemas</h3>
        <Schemas schemas={app.described.value.tools.map((tool) => JSON.stringify(tool.function))} />
      </section>
    </div>
  );
}

function CheckStatus({ app }: { app: EditableApp }) {
  const check = app.check.value;
  const tools = counted(app.described.value.tools.length, "tool");
  return (
    <div class="actions check">
      <p role="status" class={check.state === "faulty" ? "note error" : "note"}>
        {check.state === "fine" &&
          `${tools}. Edits apply from your next message. Esc, then Tab, leaves the editor.`}
        {check.state === "checking" && "Running the file…"}
        {check.state === "stopped" && "Stopped before the file had finished. Edit it to try again."}
        {check.state === "faulty" && check.failure.message}
      </p>
      {check.state === "checking" && (
        <button type="button" class="small end" onClick={() => app.stopChecking()}>
          Stop the file
        </button>
      )}
    </div>
  );
}

/** What the tools have made of the conversation so far: its state and its files. */

import { useMemo } from "preact/hooks";
import type { Chat } from "../state/chat";
import { type Entry, tree } from "../state/folder";
import { type Exact, isObject, parseExact, plain } from "../text/json";
import { counted, size } from "../text/units";
import { confirmed, download, Icon, IconButton, LongText } from "./controls";

/** The Python tool's token for its interpreter, which tells a reader nothing. */
const SANDBOX_KEY = "python";
const ROWS_SHOWN = 100;

export function Workspace({ chat }: { chat: Chat }) {
  const json = chat.saved.memory.value.state ?? chat.app.described.value.state_json;
  const state = useMemo(() => parseExact(json), [json]);
  const files = chat.saved.files.value;
  const entries = useMemo(() => tree(files), [files]);
  const parts = Object.entries(isObject(state) ? state : {}).filter(([name]) => name !== SANDBOX_KEY);
  if (!parts.length && !entries.length) return null;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it.
    <section class="workspace" aria-label="State and files" tabIndex={0}>
      {parts.map(([name, value]) => (
        <details key={name} open>
          <summary>
            {name}{" "}
            {Array.isArray(value) && (
              <span class="note">{value.length ? counted(value.length, "item") : "empty"}</span>
            )}
          </summary>
          <Value value={value} />
        </details>
      ))}
      {entries.length > 0 && (
        <details open>
          <summary>Files</summary>
          <Tree entries={entries} chat={chat} />
        </details>
      )}
    </section>
  );
}

/** A list of objects, such as a cart, reads best as a table. */
function Value({ value }: { value: Exact }) {
  if (!Array.isArray(value) || value.length > ROWS_SHOWN || !value.every(isObject)) {
    return <LongText text={plain(value)} />;
  }
  const columns = [...new Set(value.flatMap(Object.keys))];
  if (!columns.length) return null;
  return (
    <table>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column}>{column}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {value.map((row, index) => (
          <tr key={index}>
            {columns.map((column) => (
              <td key={column}>{plain(row[column])}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Tree({ entries, chat }: { entries: Entry[]; chat: Chat }) {
  return (
    <ul class="tree">
      {entries.map(({ name, path, data, children }) => (
        <li key={path}>
          <div class="entry">
            <Icon name={data ? "file" : "folder"} />
            <span class="label">{name}</span>
            {data && <span class="note">{size(data.length)}</span>}
            {data && (
              <IconButton icon="download" label={`Download ${path}`} onClick={() => download(name, data)} />
            )}
            {!chat.live.value && (
              <IconButton
                icon="trash"
                label={`Delete ${path}`}
                onClick={confirmed(`Delete ${path}?`, () => chat.remove(path))}
              />
            )}
          </div>
          {children.length > 0 && <Tree entries={children} chat={chat} />}
        </li>
      ))}
    </ul>
  );
}

/** Small parts that several views share. */

import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";

const ICONS = {
  arrow: "M12 19V5m-6 6 6-6 6 6",
  attach: "m20 11-8.5 8.5a5 5 0 0 1-7-7L13 4a3.3 3.3 0 0 1 4.7 4.7l-8.4 8.4A1.7 1.7 0 0 1 7 14.8L14.5 7",
  close: "m6 6 12 12M18 6 6 18",
  code: "m8 7-5 5 5 5m8-10 5 5-5 5",
  download: "M12 4v11m-5-5 5 5 5-5M5 20h14",
  file: "M14 3H6v18h12V7zm0 0v4h4",
  folder: "M3 6h6l2 2h10v11H3z",
  inspect: "M17 11a6 6 0 1 1-12 0 6 6 0 0 1 12 0m-1.5 4.5L20 20",
  logo: "M9 6c-3 3-3 9 0 12m6-12c3 3 3 9 0 12m-3-6h0",
  menu: "M4 7h16M4 12h16M4 17h16",
  plus: "M12 5v14M5 12h14",
  stop: "M7 7h10v10H7z",
  storage: "M4 6c0-4 16-4 16 0S4 10 4 6v12c0 4 16 4 16 0V6M4 12c0 4 16 4 16 0",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
};

export function Icon({ name }: { name: keyof typeof ICONS }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function IconButton(props: { icon: keyof typeof ICONS; label: string; onClick(): void }) {
  return (
    <button
      type="button"
      class="quiet square"
      aria-label={props.label}
      title={props.label}
      onClick={props.onClick}
    >
      <Icon name={props.icon} />
    </button>
  );
}

/** A click handler for what cannot be undone. It asks first. */
export function confirmed(question: string, act: () => unknown): () => void {
  return () => {
    if (confirm(question)) act();
  };
}

interface FileButtonProps {
  children: ComponentChildren;
  onFiles(files: File[]): void;
  pick?: "one" | "many" | "folder";
  class?: string;
}

export function FileButton({ children, onFiles, pick = "one", class: style }: FileButtonProps) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" class={style} onClick={() => input.current?.click()}>
        {children}
      </button>
      <input
        ref={input}
        type="file"
        hidden
        multiple={pick === "many"}
        {...{ webkitdirectory: pick === "folder" }}
        onChange={({ currentTarget }) => {
          const files = [...(currentTarget.files ?? [])];
          currentTarget.value = ""; // Or choosing the same file again would go unnoticed.
          if (files.length) onFiles(files);
        }}
      />
    </>
  );
}

export function download(name: string, contents: string | Uint8Array): void {
  // With a type of its own, a file of HTML or SVG could be opened as a page of this site.
  const href = URL.createObjectURL(new Blob([contents as BlobPart], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const SHOWN_AT_FIRST = 1_500;
const SHOWN_AT_MOST = 50_000;

/** Text of any length, as it is. Laying out megabytes would freeze the page, so the rest is a download. */
export function LongText({ text, class: style = "" }: { text: string; class?: string }) {
  const shown = useSignal(SHOWN_AT_FIRST);
  const cut = text.length > shown.value;
  return (
    <div class={`verbatim ${style}`}>
      {text.slice(0, shown.value)}
      {cut && "… "}
      {cut && shown.value < SHOWN_AT_MOST && (
        <button type="button" class="link" onClick={() => (shown.value = SHOWN_AT_MOST)}>
          Show more
        </button>
      )}
      {cut && shown.value === SHOWN_AT_MOST && (
        <button type="button" class="link" onClick={() => download("text.txt", text)}>
          Download all of it
        </button>
      )}
    </div>
  );
}

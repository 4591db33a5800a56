/** The middle of the page: the app's introduction, the turns, and the message box. Files can be dropped on it. */

import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import type { Chat } from "../state/chat";
import { addressOf, type Session } from "../state/session";
import { Composer } from "./Composer";
import { Markdown } from "./Markdown";
import { TurnView } from "./TurnView";
import { Workspace } from "./Workspace";

export function Conversation({ chat, session }: { chat: Chat; session: Session }) {
  const dragging = useFileDrop((files) => chat.attach(files));
  return (
    <main id="conversation" class="conversation" tabIndex={-1} data-dragging={dragging || undefined}>
      <Thread chat={chat} session={session} />
      <div class="dock">
        <Workspace chat={chat} />
        <Composer chat={chat} site={session.site} />
      </div>
    </main>
  );
}

function Thread({ chat, session }: { chat: Chat; session: Session }) {
  const turns = chat.saved.turns.value;
  const scroller = useFollowing(turns.length);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it.
    <div class="thread" ref={scroller} tabIndex={0}>
      <div class="column">
        <Introduction chat={chat} session={session} />
        <div role="log" aria-label="Conversation" aria-busy={chat.live.value !== null}>
          {turns.map((turn) => (
            <TurnView key={turn} turn={turn} chat={chat} live={turn === chat.live.value} />
          ))}
        </div>
        <Suggestions chat={chat} session={session} />
      </div>
    </div>
  );
}

function Introduction({ chat: { app }, session }: { chat: Chat; session: Session }) {
  const { title, description } = app.described.value;
  return (
    <div class="introduction">
      {session.site.demo && (
        <p class="eyebrow">
          Lesson {session.apps.indexOf(app) + 1} of {session.apps.length}
        </p>
      )}
      <h1>
        {title} {app.edit.value !== null && <span class="tag">Edited</span>}
      </h1>
      <Markdown text={description} />
    </div>
  );
}

function Suggestions({ chat, session }: { chat: Chat; session: Session }) {
  const next = session.site.demo && session.apps[session.apps.indexOf(chat.app) + 1];
  const send = (example: string) => {
    document.getElementById("conversation")?.focus(); // This button is about to be hidden.
    chat.send(example);
  };
  return (
    <div class="suggestions" hidden={chat.live.value !== null}>
      {chat.app.described.value.examples.map((example) => (
        <button key={example} type="button" onClick={() => send(example)}>
          {example}
        </button>
      ))}
      {next && chat.saved.turns.value.length > 0 && (
        <a href={addressOf(next.id)}>Next: {next.described.value.title} →</a>
      )}
    </div>
  );
}

/** From each new turn on, keeps the end of the thread in view until the reader scrolls away from it. */
function useFollowing(turnCount: number) {
  const scroller = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = scroller.current;
    if (!element || !turnCount) return;
    let following = true;
    let lastTop = element.scrollTop;
    const onScroll = () => {
      const atEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 40;
      following = atEnd || (following && element.scrollTop >= lastTop);
      lastTop = element.scrollTop;
    };
    const observer = new ResizeObserver(() => following && element.scrollTo(0, element.scrollHeight));
    for (const watched of [element, ...element.children]) observer.observe(watched);
    element.addEventListener("scroll", onScroll);
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", onScroll);
    };
  }, [turnCount]);
  return scroller;
}

/** Takes files dropped anywhere, since a browser would leave the page to open one that missed. */
function useFileDrop(onFiles: (files: File[]) => void): boolean {
  const dragging = useSignal(false);
  useEffect(() => {
    const handle = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      const handled = event.defaultPrevented; // The editor inserts the text of a file dropped on it.
      event.preventDefault();
      dragging.value =
        event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null);
      if (event.type === "drop" && !handled) onFiles([...event.dataTransfer.files]);
    };
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, handle, { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
  return dragging.value;
}

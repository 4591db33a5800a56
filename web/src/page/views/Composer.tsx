import { useSignal } from "@preact/signals";
import type { Site } from "../../runtime/api";
import type { Chat } from "../state/chat";
import { FileButton, Icon } from "./controls";
import { ToolChoice } from "./Switches";
import { inspected } from "./view";

export function Composer({ chat, site }: { chat: Chat; site: Site }) {
  const draft = useSignal("");
  const running = chat.live.value !== null;

  function send(): void {
    if (running || !draft.value.trim()) return;
    inspected.value = null;
    chat.send(draft.value.trim());
    draft.value = "";
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing) return;
    if (event.key === "Escape" && running) chat.stop();
    if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      send();
    }
  }

  return (
    <>
      <div class="composer">
        <textarea
          id="message"
          rows={1}
          aria-label="Message"
          placeholder="Ask something"
          value={draft}
          onInput={(event) => (draft.value = event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <div class="actions">
          <FileButton class="quiet" pick="many" onFiles={(files) => chat.attach(files)}>
            <Icon name="attach" />
            <span class="roomy">Add files</span>
          </FileButton>
          {site.demo && <ToolChoice app={chat.app} />}
          <button type="button" class="primary end" onClick={running ? () => chat.stop() : send}>
            <Icon name={running ? "stop" : "arrow"} />
            {running ? "Stop" : "Send"}
          </button>
        </div>
      </div>
      <p class="fine-print">
        {site.model.name.split("/").at(-1)} runs in this tab. It is small, and makes mistakes.
      </p>
    </>
  );
}

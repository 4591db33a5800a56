import type { Token } from "marked";
import { useMemo } from "preact/hooks";
import { blocks, toHtml } from "../text/markdown";
import { LongText } from "./controls";

export function Markdown({ text }: { text: string }) {
  const parts = useMemo(() => blocks(text), [text]);
  return (
    <div class="prose">
      {!parts && <LongText text={text} />}
      {parts?.map((block, index) => (
        <Block key={index} block={block} />
      ))}
    </div>
  );
}

function Block({ block }: { block: Token }) {
  const html = useMemo(() => toHtml(block), [block.raw]);
  // A wide table or formula scrolls, and so has to be within the keyboard's reach.
  const scrolls = block.type === "table" || block.type === "displayMath";
  return <div tabIndex={scrolls ? 0 : undefined} dangerouslySetInnerHTML={{ __html: html }} />;
}

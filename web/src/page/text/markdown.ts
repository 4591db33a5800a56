/** Markdown and LaTeX to HTML that can neither run script nor load anything. */

import DOMPurify from "dompurify";
import { Marked, type Token, type TokenizerAndRendererExtension } from "marked";
import temml from "temml";

/** More than a small model's context holds. Parsing odd text takes quadratic time. */
const MAX_CHARACTERS = 40_000;

const DISPLAY_MATH = /^(?:\$\$([^$]+)\$\$|\\\[([\s\S]+?)\\\])/;

// "$18 or $22" is money. Dollars are maths when they hug their text, or when the text looks like maths.
const INLINE_MATH =
  /^(?:\\\((.+?)\\\)|\$(?!\s)([^$`\n]+)(?<!\s)\$(?!\d)|\$(?=[^$\n]*[\\^_=]) ([^$`\n]+) \$(?!\d))/;

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function math(level: "block" | "inline", pattern: RegExp, start: RegExp): TokenizerAndRendererExtension {
  const displayMode = pattern === DISPLAY_MATH;
  return {
    name: displayMode ? "displayMath" : "inlineMath",
    level,
    start: (source) => start.exec(source)?.index,
    tokenizer(source) {
      const match = pattern.exec(source);
      if (!match) return undefined;
      return {
        type: displayMode ? "displayMath" : "inlineMath",
        raw: match[0],
        tex: match.slice(1).join(""),
      };
    },
    renderer({ raw, tex }) {
      try {
        return temml.renderToString(tex, { displayMode, throwOnError: true, maxSize: [20, 200] });
      } catch {
        return escaped(raw);
      }
    },
  };
}

const marked = new Marked({
  extensions: [
    math("block", DISPLAY_MATH, /\n(?:\$\$|\\\[)/),
    math("inline", DISPLAY_MATH, /\$\$|\\\[/),
    math("inline", INLINE_MATH, /\$|\\\(/),
  ],
  // Markup is shown as it was typed: `<tool_call>` in an answer is something to read.
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: {
    image: ({ text }) => escaped(`[image: ${text}]`),
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
    link({ href, tokens }) {
      const label = this.parser.parseInline(tokens);
      if (!/^https?:\/\//i.test(href)) return label;
      const address = escaped(href);
      return `<a href="${address}" title="${address}" target="_blank" rel="noopener noreferrer">${label}</a>`;
    },
  },
});

/** The top-level blocks of `text`, or null if it is beyond the parser. A stream changes only the last. */
export function blocks(text: string): Token[] | null {
  if (text.length > MAX_CHARACTERS) return null;
  try {
    return marked.lexer(text).filter((block) => block.type !== "space");
  } catch {
    return null; // Thousands of nested quotes overflow the stack.
  }
}

export function toHtml(block: Token): string {
  return DOMPurify.sanitize(marked.parser([block]), {
    USE_PROFILES: { html: true, mathMl: true },
    FORBID_TAGS: ["img", "mglyph"],
    ADD_ATTR: ["target"],
  });
}

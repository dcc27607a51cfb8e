import "./markdown.css";
import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import rehypeHighlight from "rehype-highlight";
import remarkGfm from "remark-gfm";
import { type Marks, rehypeMarks, splitAtMarks } from "./marks";

/** Parsing more Markdown than this would hold up the window. */
const MOST_MARKDOWN = 20_000;

// The plugin would set up all its grammars again for each message.
let highlight: ReturnType<typeof rehypeHighlight> | undefined;
const sharedHighlight = () => (highlight ??= rehypeHighlight());

const heading: Components["h1"] = ({ children }) => <p className="prose-heading">{children}</p>;

/** Nothing that a log wrote may be followed or loaded, so links and images show their addresses as text. */
const INERT: Components = {
  a: ({ children, href }) => (
    <>
      {children}
      {href && children !== href && <span className="muted"> ({href})</span>}
    </>
  ),
  img: ({ alt, src }) => (
    <code className="muted">
      [image: {alt} {String(src)}]
    </code>
  ),
  input: ({ checked }) => (checked ? "☑" : "☐"),
  h1: heading,
  h2: heading,
  h3: heading,
  h4: heading,
  h5: heading,
  h6: heading,
};

/** Text from a log as Markdown, with its code coloured. HTML in it stays text. */
export const Markdown = memo(function Markdown({ text, found, claim }: Marks & { text: string }) {
  if (text.length > MOST_MARKDOWN) {
    return (
      <div className="long-text">
        <Marked text={text} found={found} claim={claim} />
      </div>
    );
  }
  return (
    <div className="prose">
      <ReactMarkdown
        remarkPlugins={[remarkGfm]}
        rehypePlugins={[...(text.includes("```") ? [sharedHighlight] : []), [rehypeMarks, { found, claim }]]}
        components={INERT}
        urlTransform={(url) => url}
      >
        {text}
      </ReactMarkdown>
    </div>
  );
});

/** Plain text with the same marks. */
export function Marked({ text, ...marks }: Marks & { text: string }) {
  return splitAtMarks(text, marks).map(({ at, text, mark }) =>
    mark ? (
      <mark key={at} className={`mark-${mark}`}>
        {text}
      </mark>
    ) : (
      text
    ),
  );
}

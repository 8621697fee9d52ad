import { StickyNote } from "lucide-react";
import type { ReactNode } from "react";
import Markdown from "react-markdown";
import { ExternalLink } from "@/components/ui/external-link";

/** Raw HTML stays text, and an image becomes a link, since the page loads nothing from elsewhere. */
function SafeMarkdown({ children }: { children: string }): ReactNode {
  return (
    <Markdown
      components={{
        a: ({ href, children: text }) => (
          <ExternalLink href={href} className="link">
            {text}
          </ExternalLink>
        ),
        img: ({ src, alt }) => (
          <ExternalLink href={String(src)} className="link">
            {alt || "Image"}
          </ExternalLink>
        ),
        ...Object.fromEntries(["h1", "h2", "h3", "h4", "h5", "h6"].map((heading) => [heading, "h2"])),
      }}
    >
      {children}
    </Markdown>
  );
}

export function Notes({ text }: { text: string }): ReactNode {
  return (
    <div
      role="note"
      aria-label="Notes"
      className="flex gap-2.5 rounded-lg border border-dashed border-edge px-4 py-2 text-muted"
    >
      <StickyNote className="mt-[3px]" />
      <div className="markdown min-w-0">
        <SafeMarkdown>{text}</SafeMarkdown>
      </div>
    </div>
  );
}

import { hash } from "node:crypto";

/** What the gate can say, as a page or as plain text. */
export const gatePages = {
  "sign-in": {
    status: 401,
    text: "Sign in with a browser, or send a token from `offshoot share` as X-Offshoot-Token.",
  },
  "bad-token": { status: 401, text: "This token has expired, was revoked, or is not for this site." },
  "api-token": {
    status: 403,
    text: "An API token is refused here, because the site would see it: use `offshoot share`.",
  },
  "share-ended": { status: 403, text: "This link has expired or was withdrawn, so ask for a new one." },
  "no-access": { status: 403, text: "Your account has no access to this site." },
  misconfigured: { status: 403, text: "The ingress controller's request does not say clearly which address is meant." },
  unknown: { status: 403, text: "There is no site at this address." },
  unread: { status: 503, text: "This address cannot be looked up just now, so try again in a moment." },
  gone: { status: 410, text: "This site was temporary, and has been removed." },
  opening: { status: 401, text: "Opening the site…" },
  waking: { status: 503, text: "This site is waking up, and will open here in a moment." },
  failed: { status: 503, text: "This site failed to start." },
  degraded: { status: 503, text: "This site’s last update failed, so it may be broken or out of date." },
} as const;

export interface GatePage {
  page: keyof typeof gatePages;
  link?: { label: string; href: string };
  /** Where the page leads at once. */
  next?: string;
  /** What it asks for before it loads itself again. */
  fetches?: string[];
  /** The cookie that its button sets before it loads itself again. */
  dismissal?: string;
}

/** A host that does not answer must not keep the visitor from the others, hence the timeout. */
const SCRIPT = `
const { page, next, fetches, dismissal } = document.body.dataset;
const reload = () => location.reload();
const ask = (address) => fetch(address, { mode: "no-cors", credentials: "include", signal: AbortSignal.timeout(5000) });
if (next) location.replace(next + location.hash);
if (fetches !== undefined) Promise.allSettled(fetches.split(" ").filter(Boolean).map(ask)).then(reload);
if (page === "waking") setTimeout(reload, 2000);
document.querySelector("button")?.addEventListener("click", () => {
  document.cookie = dismissal + "; Path=/; SameSite=Lax";
  reload();
});`;

/** The dashboard's colours. Its stylesheet and fonts cannot be had at an application's host. */
const STYLE = `
:root { color-scheme: light dark; --canvas: #f8f9f7; --ink: #151a17; --muted: #5a635d; --brand: #14352a; --on: #fff; --line: #e3e6e1 }
@media (prefers-color-scheme: dark) { :root { --canvas: #0c0e0d; --ink: #e9edea; --muted: #9ca6a0; --brand: #b9ea80; --on: #10200b; --line: #272d2a } }
body { margin: 0; background: var(--canvas); color: var(--ink); font: 1rem/1.4 system-ui, sans-serif }
main { box-sizing: border-box; max-width: 26rem; margin: auto; padding: 22vh 1.5rem 2rem }
p { margin: 0 0 .5rem; color: var(--muted); font-size: .875rem; overflow-wrap: anywhere }
h1 { margin: 0 0 1.5rem; font-size: 1.25rem; font-weight: 600; letter-spacing: -.01em }
a, button { display: inline-block; padding: .7rem 1.1rem; border: 0; border-radius: .5rem; background: var(--brand); color: var(--on); font: inherit; font-weight: 500; text-decoration: none; cursor: pointer }
:focus-visible { outline: 2px solid var(--brand); outline-offset: 2px }
div { height: 3px; border-radius: 2px; background: linear-gradient(var(--brand) 0 0) 0 / 30% no-repeat var(--line) }
@media (prefers-reduced-motion: no-preference) { div { animation: slide 1s ease-in-out infinite alternate } }
@keyframes slide { to { background-position: 100% } }`;

const source = (text: string): string => `'sha256-${hash("sha256", text, "base64")}'`;

export const GATE_PAGE_POLICY = `default-src 'none'; script-src ${source(SCRIPT)}; style-src ${source(STYLE)}; connect-src https: http:; img-src data:`;

const escaped = (text: string): string => text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** One sentence and at most one button, with no cause and nobody's name. */
export function renderGatePage({ page, link, next, fetches, dismissal }: GatePage, host: string = ""): string {
  const text = escaped(gatePages[page].text);
  const data = Object.entries({ page, next, fetches: fetches?.join(" "), dismissal })
    .map(([name, value]) => (value === undefined ? "" : ` data-${name}="${escaped(value)}"`))
    .join("");
  const progress = page === "waking" || page === "opening" ? "<div></div>" : "";
  const action = link ? `<a href="${escaped(link.href)}">${escaped(link.label)}</a>` : progress;
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${text}</title><link rel="icon" href="data:,"><style>${STYLE}</style></head>
<body${data}><main><p>${escaped(host)}</p><h1>${text}</h1>${dismissal ? "<button>Open it anyway</button>" : action}</main>
<script>${SCRIPT}</script></body></html>
`;
}

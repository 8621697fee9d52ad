export interface HtmlPage {
  status: 200 | 404 | 503;
  title: string;
  text: string;
  facts?: Record<string, string | undefined>;
}

const escape = (text: string): string => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

const style = `
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
  body { display: grid; place-items: center; min-height: 100vh; margin: 0; }
  main { box-sizing: border-box; width: min(40rem, 100vw); padding: 1.5rem; }
  h1 { margin: 0.75rem 0 0.25rem; font-size: 1.75rem; line-height: 1.2; }
  h1, dd { overflow-wrap: anywhere; }
  strong { padding: 0.2rem 0.7rem; border-radius: 1rem; background: #fef3c7; color: #78350f; font-size: 0.8rem; }
  dl { display: grid; grid-template-columns: auto 1fr; gap: 0.5rem 1.5rem; margin: 1.5rem 0; padding: 1rem 1.25rem;
       border: 1px solid #8885; border-radius: 0.5rem; }
  dl:empty { display: none; }
  dd { margin: 0; font: 0.875rem/1.7 ui-monospace, monospace; }
  p, dt { margin: 0; opacity: 0.75; }
  small { display: block; margin-top: 1rem; opacity: 0.75; }`;

export function renderPage({ title, text, facts = {} }: HtmlPage): string {
  const rows = Object.entries(facts).map(([name, value]) => (value ? `<dt>${name}</dt><dd>${escape(value)}</dd>` : ""));
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${escape(title)} (simulated)</title>
<style>${style}</style>
<main>
  <strong>Simulated</strong>
  <h1>${escape(title)}</h1>
  <p>${escape(text)}</p>
  <dl>${rows.join("")}</dl>
  <small>This page comes from Offshoot's sandbox. Its cluster is real, but its pods are simulated: no container runs.</small>
</main>
</html>
`;
}

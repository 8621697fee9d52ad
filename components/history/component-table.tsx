import type { ReactNode } from "react";
import type { Component } from "@/lib/model/component";
import { shownComponents } from "@/lib/model/component-words";
import type { Comparison } from "@/lib/model/history";
import { shortCommit } from "@/lib/model/text";

function Side({ component }: { component: Component | undefined }): ReactNode {
  if (!component) return <span className="text-muted">None</span>;
  return (
    <>
      <code className="mr-1 text-xs">{shortCommit(component.commit)}</code>{" "}
      <span className="text-muted wrap-anywhere">{component.branch}</span>
    </>
  );
}

/** Each component on the two sides of a comparison. */
export function ComponentTable({ from, to }: Pick<Comparison, "from" | "to">): ReactNode {
  const [before, after] = [shownComponents(from), shownComponents(to)];
  const names = [...new Set([...after, ...before].map(({ name }) => name))];
  if (names.length === 0) return null;
  return (
    <div className="border-b px-4 py-2">
      <table
        aria-label="Components"
        className="text-left leading-6 [&_td,&_th]:align-baseline [&_tr>*:not(:last-child)]:pr-6"
      >
        <thead className="text-xs text-muted">
          <tr className="*:font-normal">
            <th>Component</th>
            <th>From</th>
            <th>To</th>
          </tr>
        </thead>
        <tbody>
          {names.map((name) => {
            const [old, now] = [before, after].map((side) => side.find((each) => each.name === name));
            const isSame = old?.commit === now?.commit && old?.branch === now?.branch;
            return (
              <tr key={name}>
                <th scope="row" className="font-medium wrap-anywhere">
                  {name}
                </th>
                <td>
                  <Side component={old} />
                </td>
                <td>{isSame ? <span className="text-muted">The same</span> : <Side component={now} />}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}

"use client";
import { RotateCw, SquareTerminal, X } from "lucide-react";
import dynamic from "next/dynamic";
import { useRef, useState, type ReactNode } from "react";
import { useOffline } from "@/components/data/live";
import { usePageSearch } from "@/components/environment/use-page-search";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { Empty } from "@/components/ui/empty";
import { Loading } from "@/components/ui/loading";
import { Picker } from "@/components/ui/menu";
import { IDLE_MINUTES } from "@/lib/model/channels";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { EnvironmentDetail } from "@/lib/model/environment";
import type { ShellEnd } from "./shell";

const Shell = dynamic(async () => (await import("./shell")).Shell, {
  ssr: false,
  loading: () => <Loading>Loading the terminal…</Loading>,
});

interface Place {
  pod: string;
  container: string;
}

interface Session extends Place {
  id: number;
  end?: ShellEnd;
}

const keyOf = ({ pod, container }: Place): string => `${pod}/${container}`;

function statusLine(session: Session): ReactNode {
  const { end } = session;
  if (end) return "exitCode" in end ? `The shell has ended with exit code ${end.exitCode}.` : "The shell is closed.";
  return (
    <>
      <kbd>Shift</kbd> + <kbd>Tab</kbd> leaves the terminal. It closes after {IDLE_MINUTES} idle minutes.
    </>
  );
}

/** A shell opens only on a click, so that a link cannot open one. Each stays open while another is shown. */
export function Shells({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const { pods } = environment;
  const name = qualifiedName(environment);
  const { search, change } = usePageSearch();
  const offline = useOffline(environment);
  const [sessions, setSessions] = useState<Session[]>([]);
  const button = useRef<HTMLButtonElement>(null);
  const running = pods
    .filter(({ state }) => state !== "Terminating")
    .flatMap(({ name: pod, workload, running = [] }) => running.map((container) => ({ pod, container, workload })));
  const places = [...new Map<string, Place>([...running, ...sessions].map((each) => [keyOf(each), each])).values()];
  const asked =
    places.find(({ pod, container }) => pod === search.pod && container === (search.container ?? container)) ??
    running.find(({ workload }) => search.workload && workload === search.workload);
  const place = asked ?? sessions.at(-1) ?? places[0];
  if (!place) {
    return (
      <Empty icon={SquareTerminal} title="No container is running">
        <p>A shell needs one. Rollout says what they are waiting for.</p>
      </Empty>
    );
  }

  const { pod, container } = place;
  const current = sessions.find((each) => keyOf(each) === keyOf(place));
  const end = current?.end;
  const others = sessions.filter((each) => each !== current);
  const open = (): void =>
    setSessions([...others, { pod, container, id: Math.max(0, ...sessions.map(({ id }) => id)) + 1 }]);
  const canOpen = running.some((each) => keyOf(each) === keyOf(place));
  const action = !current
    ? { label: "Open shell", icon: SquareTerminal, run: open }
    : end && canOpen
      ? { label: "Open again", icon: RotateCw, run: open }
      : { label: "Close", icon: X, run: () => setSessions(others) };
  function noteEnd(id: number, how: ShellEnd): void {
    setSessions((all) => all.map((each) => (each.id === id ? { ...each, end: how } : each)));
    if (id === current?.id && document.activeElement?.closest(".xterm")) button.current?.focus();
  }
  function labelOf(each: Place): string {
    const isOpen = sessions.some((session) => keyOf(session) === keyOf(each) && !session.end);
    return `${each.container} in ${each.pod}${isOpen ? " · open" : ""}`;
  }
  const neverOpened = end && "error" in end && !end.wasUsed;

  return (
    <>
      <div className="flex flex-wrap gap-2 border-b p-2">
        <Picker
          label="Container"
          value={keyOf(place)}
          choices={places.map((each) => ({ value: keyOf(each), label: labelOf(each) }))}
          onChange={(key) => {
            const chosen = places.find((each) => keyOf(each) === key);
            void change({ workload: null, pod: chosen?.pod ?? null, container: chosen?.container ?? null });
          }}
        />
        <Button
          ref={button}
          icon={action.icon}
          refusal={action.run === open ? offline : undefined}
          onClick={action.run}
        >
          {action.label}
        </Button>
      </div>
      {end && "error" in end && (
        <div className="p-3">
          <ErrorNotice error={end.error} />
        </div>
      )}
      {!current && (
        <Empty icon={SquareTerminal} title={`A shell in ${container}`}>
          <p>
            Activity notes that you opened it, and never what you type. What you change outside a volume goes with the
            pod.
          </p>
        </Empty>
      )}
      {sessions.map(({ id, pod, container }) => (
        <div key={id} hidden={id !== current?.id || neverOpened} className="h-[max(18rem,100dvh-26rem)] p-3">
          <Shell environment={name} pod={pod} container={container} onEnd={(how) => noteEnd(id, how)} />
        </div>
      ))}
      <p role="status" className="border-t px-4 py-2 text-xs text-muted empty:hidden">
        {current && !neverOpened && statusLine(current)}
      </p>
    </>
  );
}

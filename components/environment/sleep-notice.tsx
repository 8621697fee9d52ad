import { Moon, Sunrise } from "lucide-react";
import type { ReactNode } from "react";
import { useSleepAction } from "@/components/actions/use-sleep";
import { Button } from "@/components/ui/button";
import { RelativeTime } from "@/components/ui/time";
import type { Environment } from "@/lib/model/environment";
import { describeSleep } from "@/lib/model/sleep";

export function SleepNotice({ environment }: { environment: Environment }): ReactNode {
  const { run, busy, refusal } = useSleepAction(environment);
  const { sleep, url } = environment;
  if (!sleep) return null;
  return (
    <section aria-label="Asleep" className="card flex items-center gap-2.5 px-4 py-3">
      <Moon className="mt-0.5 size-4 self-start text-muted" />
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p className="font-medium">
          {describeSleep(sleep)}, <RelativeTime time={sleep.since} />
        </p>
        <p className="text-muted">Its data is kept. {url ? "Opening or deploying it" : "Deploying it"} wakes it.</p>
      </div>
      <Button look={url ? "normal" : "primary"} icon={Sunrise} busy={busy} refusal={refusal} onClick={run}>
        Wake
      </Button>
    </section>
  );
}

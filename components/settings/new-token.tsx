"use client";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Copy } from "lucide-react";
import { useId, useState, type FormEvent, type ReactNode } from "react";
import { useDenial } from "@/components/access/use-rights";
import { offshoot } from "@/components/data/client";
import { useOffline, useOverview } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { Callout } from "@/components/ui/callout";
import { Checkbox } from "@/components/ui/checkbox";
import { copyText } from "@/components/ui/copy";
import { Dialog } from "@/components/ui/dialog";
import { Prose } from "@/components/ui/prose";
import { Segmented } from "@/components/ui/segmented";
import { may } from "@/lib/model/access";
import { Role } from "@/lib/model/rights";
import { DEFAULT_TOKEN_LIFE, type NewToken, type TokenRequest } from "@/lib/model/token";

const roleWords: Record<Role, string> = {
  viewer: "Reads environments, activity and metrics.",
  developer: "Launches, redeploys and reads logs. Changes and tears down what it launched.",
  operator: "Changes and tears down everybody's environments, and runs clean-up.",
  admin: "Does everything, except make other tokens.",
};
const roles = Role.options.map((value) => ({ value, label: value.charAt(0).toUpperCase() + value.slice(1) }));
const lives = [
  { value: "7d", label: "7 days" },
  { value: "30d", label: "30 days" },
  { value: DEFAULT_TOKEN_LIFE, label: "90 days" },
  { value: "365d", label: "1 year" },
];

function Made({ token: { name, secret }, onClose }: { token: NewToken; onClose: () => void }): ReactNode {
  return (
    <Dialog title={`${name} is ready`} sticky onClose={onClose} footer={<Button onClick={onClose}>Done</Button>}>
      <Callout tone="warn">
        <p>Copy it now. Offshoot keeps only its hash, and cannot show it again.</p>
      </Callout>
      <div className="flex items-center gap-2">
        <output
          aria-label="Token"
          className="min-w-0 flex-1 rounded-md border bg-wash px-2.5 py-1.5 font-mono text-xs break-all select-all"
        >
          {secret}
        </output>
        <Button look="primary" icon={Copy} autoFocus onClick={() => void copyText(secret, "the token")}>
          Copy
        </Button>
      </div>
      <p className="text-muted wrap-anywhere">
        <Prose>{`For the command line, put it in \`OFFSHOOT_TOKEN\` and set \`OFFSHOOT_SERVER\` to \`${location.origin}\`.`}</Prose>
      </p>
    </Dialog>
  );
}

function Choice(props: { label: string; checked: boolean; onChange: (checked: boolean) => void }): ReactNode {
  return (
    <label className="flex cursor-pointer items-center gap-1 wrap-anywhere">
      <Checkbox checked={props.checked} onChange={({ target }) => props.onChange(target.checked)} />
      {props.label}
    </label>
  );
}

export function NewTokenDialog({ onClose }: { onClose: () => void }): ReactNode {
  const client = useQueryClient();
  const form = useId();
  const offline = useOffline();
  const { projects, rights } = useOverview();
  const offered = projects.map(({ name }) => name).filter((project) => may(rights, "tokens", { project }));
  const offersAll = useDenial("tokens", { project: null }) === undefined;
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("developer");
  const [expiresIn, setExpiresIn] = useState(DEFAULT_TOKEN_LIFE);
  const [chosen, setChosen] = useState<string[] | "all">(offered.length === 1 ? offered : []);
  const create = useMutation({
    mutationFn: (request: TokenRequest) => offshoot.createToken(request),
    onSuccess: () => client.invalidateQueries(queries.tokens(offshoot)),
    gcTime: 0,
  });
  if (create.data) return <Made token={create.data} onClose={onClose} />;

  const refusal = chosen.length === 0 ? "Choose a project first." : offline;
  function submit(event: FormEvent): void {
    event.preventDefault();
    create.mutate({ name: name.trim(), role, expiresIn, projects: chosen === "all" ? undefined : chosen });
  }
  const toggle = (project: string, checked: boolean): void =>
    setChosen(offered.filter((each) => (each === project ? checked : chosen === "all" || chosen.includes(each))));

  return (
    <Dialog
      title="New API token"
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" form={form} look="primary" busy={create.isPending} refusal={refusal}>
            Make token
          </Button>
        </>
      }
    >
      <form id={form} onSubmit={submit} className="space-y-4 pt-1 max-sm:[&_button]:px-2">
        <label className="block space-y-1.5">
          <span className="block font-medium">Name</span>
          <input
            autoFocus
            required
            maxLength={40}
            autoComplete="off"
            spellCheck={false}
            placeholder="shop-pipeline"
            value={name}
            onChange={({ target }) => setName(target.value.replace(/\s/g, "-"))}
            className="field"
          />
        </label>
        <div className="space-y-1.5">
          <p className="font-medium">Role</p>
          <Segmented label="Role" value={role} choices={roles} onChange={setRole} />
          <p className="text-muted">{roleWords[role]}</p>
        </div>
        <fieldset>
          <legend className="mb-1 font-medium">Projects</legend>
          <div className="-ml-1 flex flex-wrap gap-x-4">
            {offered.map((project) => (
              <Choice
                key={project}
                label={project}
                checked={chosen === "all" || chosen.includes(project)}
                onChange={(checked) => toggle(project, checked)}
              />
            ))}
            {offersAll && (
              <Choice
                label="Every project, also later ones"
                checked={chosen === "all"}
                onChange={(checked) => setChosen(checked ? "all" : [])}
              />
            )}
          </div>
        </fieldset>
        <div className="space-y-1.5">
          <p className="font-medium">Expires in</p>
          <Segmented label="Expires in" value={expiresIn} choices={lives} onChange={setExpiresIn} />
        </div>
        {create.error && <ErrorNotice error={create.error} />}
      </form>
    </Dialog>
  );
}

import { parseAsBoolean, parseAsString, useQueryStates } from "nuqs";

/** A variable of a workload. Without a name it is a new one. Its value is never in the address, since it may be secret. */
export interface EnvTarget {
  workload: string;
  container?: string | undefined;
  name?: string | undefined;
  remove?: boolean;
}

const search = { envOf: parseAsString, envIn: parseAsString, env: parseAsString, unset: parseAsBoolean };

export function useEnvDialog(): [EnvTarget | undefined, (target?: EnvTarget) => void] {
  const [{ envOf, envIn, env, unset }, set] = useQueryStates(search, { history: "push" });
  const open = (target?: EnvTarget): void =>
    void set({
      envOf: target?.workload ?? null,
      envIn: target?.container ?? null,
      env: target?.name ?? null,
      unset: target?.remove || null,
    });
  const target = { container: envIn ?? undefined, name: env ?? undefined, remove: unset === true };
  return [envOf ? { workload: envOf, ...target } : undefined, open];
}

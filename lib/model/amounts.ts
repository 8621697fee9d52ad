import type { Resources } from "./resources";

export const NO_RESOURCES: Resources = { cpu: 0, memory: 0, storage: 0 };

export function sumResources(parts: readonly Resources[]): Resources {
  const sum = (of: keyof Resources): number => parts.reduce((total, part) => total + part[of], 0);
  return { cpu: sum("cpu"), memory: sum("memory"), storage: sum("storage") };
}

const byteUnits = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

/** By the most digits after the point. Making one takes far longer than using it. */
const formats: Intl.NumberFormat[] = [];

function digits(value: number, most: number): string {
  return (formats[most] ??= new Intl.NumberFormat("en", { maximumFractionDigits: most })).format(value);
}

/** "0.25 cores", "1.5 GiB". */
export function formatResource(resource: keyof Resources, amount: number): string {
  if (resource === "cpu") return `${digits(amount / 1000, amount < 10 ? 3 : 2)} ${amount === 1000 ? "core" : "cores"}`;
  const power = Math.min(Math.floor(Math.log2(Math.max(amount, 1)) / 10), byteUnits.length - 1);
  return `${digits(amount / 1024 ** power, 1)} ${byteUnits[power]}`;
}

/** Such as ["2 cores", "1 GiB of memory"], without what is zero. */
export function describeResources(resources: Resources): string[] {
  return (["cpu", "memory", "storage"] as const)
    .filter((resource) => resources[resource] > 0)
    .map((resource) => formatResource(resource, resources[resource]) + (resource === "cpu" ? "" : ` of ${resource}`));
}

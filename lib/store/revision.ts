import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { z } from "zod";
import { labelKeys } from "@/lib/kube/labels";
import { isMap, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { ReleaseState } from "@/lib/manifests/helm/release";
import { Generation } from "@/lib/manifests/manifest";
import { foundInSecrets } from "@/lib/manifests/variable-use";
import { CommitRange } from "@/lib/model/commits";
import { ComponentCommits } from "@/lib/model/component";
import { EnvOverride } from "@/lib/model/env";
import { OffshootError } from "@/lib/model/error";
import { HelmValues, ManifestFile } from "@/lib/model/request";
import { mapInSlices, yieldIfBusy } from "@/lib/model/time-slice";
import { GateRules } from "@/lib/stack/gate/rules";
import { Overwritten } from "@/lib/stack/inventory";
import { FORMAT } from "./document-kind";
import { withUnknownFields } from "./unknown-fields";

const Texts = z.record(z.string(), z.string());

const StoredManifest = z.object({
  object: z.custom<KubeObject>(isMap),
  file: z.string(),
  line: z.number().int().optional(),
  /** The lines of the fields that a rollout's problems cite, by their formatted path. */
  lines: z.record(z.string(), z.number().int()),
  /** The parameters that filled any of those fields. */
  parameters: z.record(z.string(), z.array(z.string())).optional(),
  /** Where the values are that a chart made up. */
  generated: z.array(Overwritten.shape.path.readonly()).optional(),
  /** What is known of each of those, in the same order. */
  generation: z.array(Generation).optional(),
  only: z.enum(["install", "upgrade"]).optional(),
  /** The containers whose moving tag Offshoot gave a digest. */
  pinned: z.array(z.string()).optional(),
});
export type StoredManifest = z.infer<typeof StoredManifest>;

export const Revision = z.object({
  revision: z.number().int(),
  commit: z.string().nullable(),
  commitMessage: z.string().nullable(),
  /** The commits since the revision before, as they were known at its deploy. */
  commits: z.array(CommitRange).optional(),
  ...ComponentCommits.shape,
  author: z.string(),
  createdAt: z.string(),
  rollbackOf: z.number().int().optional(),
  parameters: Texts,
  /** The names of the parameters that are secret. */
  secretParameters: z.array(z.string()),
  /** The names of those that are secret because they went into a Secret. Where it is not stored, values are searched for. */
  parametersInSecrets: z.array(z.string()).optional(),
  /** All that was filled in: the parameters and the built-in variables. */
  variables: Texts,
  /** The images that a deploy gave for this commit, beside the project's. */
  images: Texts,
  /** By image: the components that it is built from, whose commits restart it if its tag moves. */
  imageComponents: z.record(z.string(), z.array(z.string())).optional(),
  /** What moving tags stood for, by image. Absent until the environment's first deploy that may give them digests. */
  digests: Texts.optional(),
  /** The images that its deploy has yet to see pushed. A digest of one of these is the one that has to change. */
  awaited: z.array(z.string()).optional(),
  /** The address that a deploy gave in place of the project's, with its variables not filled in. */
  url: z.string().optional(),
  /** The values that this deploy gave its chart, beside the project's. */
  helm: HelmValues.strip().optional(),
  allow: z.object({ kinds: z.array(z.string()), namespaces: z.array(z.string()) }),
  namespaceMetadata: z.object({
    labels: Texts,
    annotations: Texts,
    policies: z.record(z.string(), z.unknown()).optional(),
  }),
  /** The annotations and filters that it was applied with. */
  gate: GateRules.optional(),
  /** The variables that are set over the manifests, which do not have them. */
  env: z.array(EnvOverride).optional(),
  /** In their final namespaces and with their final images, but without Offshoot's labels and stamps. */
  manifests: z.array(StoredManifest),
  /** What they were rendered from, unless a commit has that. A clone renders them again under its own name. */
  files: z.array(ManifestFile).optional(),
  /** What a reset deploys in place of the manifests that are only for an upgrade. */
  installOnly: z.array(StoredManifest).optional(),
  /** The hooks that only a test runs. They have their final images, and are not yet placed or confined. */
  tests: z.array(StoredManifest).optional(),
  /** How a chart was rendered: as an install or an upgrade, from which inputs, and with which random values. */
  release: ReleaseState.optional(),
  /** Values that a chart took from a Secret and put somewhere else. */
  exposed: z.array(z.string()).optional(),
  /** By the patched object's key. */
  patches: z.record(z.string(), z.array(Overwritten)),
});
export type Revision = z.infer<typeof Revision>;

/** Bytes before base64, which leaves a Secret under 900 KiB. */
const CHUNK_BYTES = 660 * 1024;

const REVISION_LABEL = "offshoot.dev/revision";

function chunkName(environment: string, revision: number, chunk: number): string {
  return `offshoot-rev-${environment}.${revision}.${chunk}`;
}

export function revisionOf(chunk: KubeObject): number {
  return Number(chunk.metadata.labels?.[REVISION_LABEL]);
}

const OPENING = '{"manifests":[';

/** JSON with each manifest on a line of its own, so that it is written and read without holding the thread for long. */
async function toLines({ manifests, ...rest }: Revision): Promise<Buffer> {
  const lines = await mapInSlices(manifests.entries(), ([index, manifest]) =>
    Buffer.from(`${JSON.stringify(manifest)}${index < manifests.length - 1 ? "," : ""}\n`),
  );
  await yieldIfBusy();
  return Buffer.concat([Buffer.from(`${OPENING}\n`), ...lines, Buffer.from(`],${JSON.stringify(rest).slice(1)}`)]);
}

async function fromLines(text: string): Promise<unknown> {
  if (!text.startsWith(`${OPENING}\n`)) return JSON.parse(text);
  const [, ...lines] = text.split("\n");
  const rest = JSON.parse(OPENING + lines.pop()) as object;
  const parse = (line: string): unknown => JSON.parse(line.endsWith(",") ? line.slice(0, -1) : line);
  return { ...rest, manifests: await mapInSlices(lines, parse) };
}

export async function encodeRevision(
  revision: Revision,
  environment: string,
  namespace: string,
): Promise<KubeObject[]> {
  const bytes = await promisify(gzip)(await toLines(revision));
  const chunks = Math.ceil(bytes.length / CHUNK_BYTES);
  return Array.from({ length: chunks }, (_, chunk) => ({
    apiVersion: "v1",
    kind: "Secret",
    type: "offshoot.dev/revision",
    metadata: {
      name: chunkName(environment, revision.revision, chunk),
      namespace,
      labels: {
        [labelKeys.holds]: "revision",
        [labelKeys.recordOf]: environment,
        [REVISION_LABEL]: String(revision.revision),
      },
      annotations: { "offshoot.dev/format": String(FORMAT), "offshoot.dev/chunks": String(chunks) },
    },
    data: { chunk: bytes.subarray(chunk * CHUNK_BYTES, (chunk + 1) * CHUNK_BYTES).toString("base64") },
  }));
}

/** Gives a chunk's Secret by name. */
type Read = (name: string) => Promise<KubeObject | undefined>;

/** There is no such revision, and so no chunk, if the first is missing. */
export async function readChunks(
  environment: string,
  revision: number,
  read: Read,
): Promise<(KubeObject | undefined)[]> {
  const first = await read(chunkName(environment, revision, 0));
  if (!first) return [];
  const length = Number(first.metadata.annotations?.["offshoot.dev/chunks"]) - 1;
  const rest = Array.from({ length }, (_, n) => read(chunkName(environment, revision, n + 1)));
  return [first, ...(await Promise.all(rest))];
}

async function jsonOf(chunks: (KubeObject | undefined)[]): Promise<unknown> {
  const bytes = chunks.map((chunk) => Buffer.from(textAt(chunk, ["data", "chunk"]) ?? "", "base64"));
  return fromLines((await promisify(gunzip)(Buffer.concat(bytes))).toString());
}

/** A revision that is written again keeps its unknown fields. Those of another revision with its number are dropped. */
export async function rewritten(revision: Revision, chunks: (KubeObject | undefined)[]): Promise<Revision> {
  const json = await jsonOf(chunks).catch(() => undefined);
  const { data: stored } = Revision.safeParse(json);
  return stored?.createdAt === revision.createdAt ? (withUnknownFields(json, stored, revision) as Revision) : revision;
}

export async function decodeRevision(environment: string, revision: number, read: Read): Promise<Revision | undefined> {
  const [first, ...rest] = await readChunks(environment, revision, read);
  if (!first) return undefined;
  try {
    const stored = Revision.parse(await jsonOf([first, ...rest]));
    const objects = stored.manifests.map(({ object }) => object);
    stored.parametersInSecrets ??= foundInSecrets(stored.parameters, objects);
    return stored;
  } catch (cause) {
    throw new OffshootError({
      class: "conflict",
      code: "damaged-revision",
      message: `Revision ${revision} of ${environment} is damaged.`,
      fix: `Delete the Secret ${first.metadata.namespace}/${first.metadata.name}, and deploy again with the manifests and parameters.`,
      cause,
    });
  }
}

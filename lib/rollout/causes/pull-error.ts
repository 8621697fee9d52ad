interface PullError {
  code: string;
  /** Ends the sentence "web cannot start: …". */
  cause?: string;
  fix: string;
  mayHeal?: boolean;
  /** The pipeline may just not have pushed it yet. */
  mayBeUnpushed?: boolean;
}

const logIn = "give the pod an imagePullSecrets entry with a login that may read it";

const notFound = (image: string): PullError => ({
  code: "image-not-found",
  cause: `the image ${image} does not exist.`,
  fix: "Check the name and the tag, and that the pipeline has pushed it. Then redeploy. A deploy waits for an image with a project's waitForImage, or --wait-for-image 15m.",
  mayBeUnpushed: true,
});

/** In the words of containerd, CRI-O and Docker. The first that matches counts. */
const known: [RegExp, (image: string) => PullError][] = [
  [
    /no match for platform|no matching manifest for|no image found in (manifest list|image index)/i,
    (image) => ({
      code: "image-wrong-platform",
      cause: `the image ${image} was not built for the node's kind of processor.`,
      fix: "Build it for the cluster's platform, such as with `docker build --platform linux/amd64`.",
    }),
  ],
  [
    /toomanyrequests|too many requests|rate limit|QPS exceeded/i,
    (image) => ({
      code: "registry-unavailable",
      cause: `too many images are being fetched, so ${image} has to wait.`,
      fix: "Deploy again in a while. A login in imagePullSecrets or a mirror raises a registry's limit.",
      mayHeal: true,
    }),
  ],
  [
    /no such host|connection refused|connection reset|i\/o timeout|deadline exceeded|handshake timeout|(network is unreachable|no route to host)|server misbehaving|: 50\d |\bEOF\b/i,
    (image) => ({
      code: "registry-unavailable",
      cause: `the registry of the image ${image} does not answer.`,
      fix: "Check the registry's name, that it is running, and that the cluster's nodes can reach it.",
      mayHeal: true,
    }),
  ],
  [
    /x509:|HTTP response to HTTPS client/,
    (image) => ({
      code: "registry-untrusted",
      cause: `the node does not trust the registry of the image ${image}.`,
      fix: "Give the registry a valid certificate, or add its authority to the nodes' container runtime.",
    }),
  ],
  [
    // The kubelet joins the errors of all its logins, as on AKS. One that was told "not found" had been let in.
    /code = NotFound|\snot found[,\]]|manifest unknown/,
    notFound,
  ],
  [
    // Docker Hub answers alike for a repository that is private and one that is not there.
    /repository does not exist or may require/,
    (image) => ({
      code: "image-forbidden",
      cause: `the registry refuses access to the image ${image}, which is private or does not exist.`,
      fix: `Check the image's name. If it is private, ${logIn}.`,
      mayBeUnpushed: true,
    }),
  ],
  [
    /unauthorized|forbidden|denied|authori[sz]ation failed|authentication required|failed to authorize|no basic auth/i,
    (image) => ({
      code: "image-forbidden",
      cause: `the registry refuses access to the image ${image}.`,
      fix: `Check the image's name, and ${logIn}.`,
    }),
  ],
  [/not ?found|manifest[ _]unknown|name[ _]unknown/i, notFound],
];

export function readPullError(said: string, image: string): PullError {
  // A branch may well be called fix-unauthorized.
  const words = said
    .replaceAll(/\\?"[^"]*"|https?:\/\/\S+|reading manifest \S+ in \S+|\S+\/\S+:\S+/g, " ")
    .replaceAll(image, " ");
  return (
    known.find(([pattern]) => pattern.test(words))?.[1](image) ?? {
      code: "image-pull-failed",
      fix: "Correct what the container runtime names, and deploy again.",
      mayHeal: true,
    }
  );
}

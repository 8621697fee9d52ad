/** An operating system and a processor, in Go's names such as `linux` and `amd64`. */
export interface Platform {
  os: string;
  arch: string;
}

export interface Download {
  url: string;
  /** A file with one SHA-256, or with lines of a SHA-256 and a file's name. */
  checksums: string;
  /** Where the program is inside a .tar.gz. Absent if the download is the program itself. */
  member?: string;
}

export interface Program {
  /** The version that is downloaded. */
  version: string;
  /** The oldest major and minor version that will do. Raising it leaves the cached copy behind. */
  oldest: readonly [number, number];
  versionArgs: readonly string[];
  /** The conda-forge package that has it. */
  conda: string;
  /** The systems that its makers publish it for. */
  systems: readonly string[];
  download(platform: Platform): Download;
}

const KUBERNETES = "1.34.3";
const ETCD = "3.6.4";
const HELM = "3.19.0";
const KUSTOMIZE = "5.7.1";

function kubernetes(name: string, part: "server" | "client" | "node"): Program {
  return {
    version: KUBERNETES,
    // kubectl is supported only within one minor version of the server.
    oldest: part === "client" ? [1, 33] : [1, 31],
    versionArgs: part === "client" ? ["version", "--client"] : ["--version"],
    conda: `kubernetes-${part}=${KUBERNETES.replace(/\.\d+$/, "")}`,
    systems: part === "client" ? ["linux", "darwin"] : ["linux"],
    download({ os, arch }) {
      const url = `https://dl.k8s.io/release/v${KUBERNETES}/bin/${os}/${arch}/${name}`;
      return { url, checksums: `${url}.sha256` };
    },
  };
}

export const catalog = {
  "kube-apiserver": kubernetes("kube-apiserver", "server"),
  "kube-controller-manager": kubernetes("kube-controller-manager", "server"),
  "kube-scheduler": kubernetes("kube-scheduler", "server"),
  kubectl: kubernetes("kubectl", "client"),
  kubelet: kubernetes("kubelet", "node"),
  "kube-proxy": kubernetes("kube-proxy", "node"),
  etcd: {
    version: ETCD,
    oldest: [3, 4],
    versionArgs: ["--version"],
    conda: "etcd>=3.4",
    systems: ["linux"],
    download({ os, arch }) {
      const release = `https://github.com/etcd-io/etcd/releases/download/v${ETCD}`;
      const folder = `etcd-v${ETCD}-${os}-${arch}`;
      return { url: `${release}/${folder}.tar.gz`, checksums: `${release}/SHA256SUMS`, member: `${folder}/etcd` };
    },
  },
  helm: {
    version: HELM,
    oldest: [3, 13],
    versionArgs: ["version", "--short"],
    conda: "kubernetes-helm>=3.13",
    systems: ["linux", "darwin"],
    download({ os, arch }) {
      const url = `https://get.helm.sh/helm-v${HELM}-${os}-${arch}.tar.gz`;
      return { url, checksums: `${url}.sha256sum`, member: `${os}-${arch}/helm` };
    },
  },
  kustomize: {
    version: KUSTOMIZE,
    oldest: [5, 0],
    versionArgs: ["version"],
    conda: "kustomize>=5",
    systems: ["linux", "darwin"],
    download({ os, arch }) {
      const release = `https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv${KUSTOMIZE}`;
      const url = `${release}/kustomize_v${KUSTOMIZE}_${os}_${arch}.tar.gz`;
      return { url, checksums: `${release}/checksums.txt`, member: "kustomize" };
    },
  },
} satisfies Record<string, Program>;

export type ProgramName = keyof typeof catalog;

export function thisPlatform(): Platform {
  const architectures: Record<string, string> = { x64: "amd64", ppc64: "ppc64le" };
  return {
    os: process.platform === "win32" ? "windows" : process.platform,
    arch: architectures[process.arch] ?? process.arch,
  };
}

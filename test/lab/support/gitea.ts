import { eventually, uniqueName } from "@/test/support/kubectl";
import { repository } from "@/test/unit/projects/fixtures";
import { GITEA, LAB, LAB_PASSWORD } from "./lab";

/** Calls Gitea's API as a user, and throws unless it succeeds. */
export async function gitea(method: string, path: string, body?: object, user = "operator"): Promise<any> {
  const headers = { authorization: `Basic ${btoa(`${user}:${LAB_PASSWORD}`)}`, "content-type": "application/json" };
  const response = await fetch(`${GITEA}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
  return text && JSON.parse(text);
}

/** Makes a user with the lab's password, and gives the name. */
export async function giteaUser(): Promise<string> {
  const username = uniqueName("user");
  const account = { username, email: `${username}@lab.test`, password: LAB_PASSWORD, must_change_password: false };
  await gitea("POST", "/admin/users", account);
  return username;
}

/** A private repository whose `main` has these manifests, a clone of it, and a token with the least scopes that do. */
export async function giteaRepository(files: Record<string, string | object>) {
  const name = uniqueName("shop");
  await gitea("POST", "/user/repos", { name, private: true });
  const scopes = ["write:repository", "write:issue", "read:user"];
  const token: string = (await gitea("POST", "/users/operator/tokens", { name, scopes })).sha1;
  const url = `${GITEA}/operator/${name}.git`;
  const clone = repository();
  clone.git(["config", "http.sslCAInfo", `${LAB}/ca.crt`]);
  clone.git(["remote", "add", "origin", url.replace("//", `//operator:${LAB_PASSWORD}@`)]);
  clone.git(["rm", "-q", "app.yaml"]);

  /** Commits to a branch, which starts at the last commit if it is new, and gives the commit. */
  function push(branch: string, changes: Record<string, string | object> = { "notes.txt": uniqueName() }) {
    clone.git(clone.git(["branch", "--list", branch]) ? ["checkout", "-q", branch] : ["checkout", "-qb", branch]);
    const texts = Object.entries(changes).map(([path, one]) => [
      path,
      typeof one === "string" ? one : JSON.stringify(one),
    ]);
    const commit = clone.commit(Object.fromEntries(texts));
    clone.git(["push", "-q", "origin", branch]);
    return commit;
  }

  const first = push("main", files);
  // Gitea takes a push in a moment later, and until then answers 404 for an empty repository's requests.
  await eventually(() => gitea("GET", `/repos/operator/${name}/pulls`));
  return {
    name,
    url,
    token,
    clone,
    first,
    push,
    /** Calls a route under this repository's. */
    api: (method: string, path: string, body?: object, user?: string) =>
      gitea(method, `/repos/operator/${name}${path}`, body, user),
  };
}

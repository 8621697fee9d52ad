export const dynamic = "force-dynamic";

/** The process answers. It says nothing of the cluster, since restarting Offshoot would not bring that back. */
export function GET(): Response {
  return Response.json({ status: "ok" }, { headers: { "cache-control": "no-store" } });
}

import { invalid, OffshootError } from "@/lib/model/error";
import { PATH_PARAMETER, type Route } from "@/lib/model/route";
import { routes } from "@/lib/model/routes";
import { errorDocument, errorResponse } from "./error-document";

const SEE_ROUTES = "/api/v1/openapi.json lists the routes.";

interface RouteMatch {
  id: string;
  route: Route;
  params: string[];
}

// What has no caller is answered before these are tried.
const patterns = Object.entries(routes)
  .filter(([, route]) => route.permission !== "webhookSecret" && route.permission !== "deviceCode")
  .map(([id, route]) => {
    const source = route.path.replaceAll(".", "\\.").replace(PATH_PARAMETER, "([^/]+)");
    return { id, route, pattern: new RegExp(`^/api/v1${source}/?$`) };
  });

/** A stream that is opened for a HEAD would never be read or closed. */
function takes(route: Route, method: string): boolean {
  if (method !== "HEAD") return route.method === method;
  return route.method === "GET" && !route.response?.events;
}

export function isSocketPath(url: string): boolean {
  const [pathname = ""] = url.split("?");
  return patterns.some(({ route, pattern }) => route.response?.socket && pattern.test(pathname));
}

/** Gives the route of a request, or the 404 or 405 that answers it. */
export function matchRoute(method: string, pathname: string): RouteMatch | Response {
  const candidates = patterns.flatMap(({ id, route, pattern }) => {
    const match = pattern.exec(pathname);
    return match ? { id, route, params: match.slice(1).map(decodeURIComponent) } : [];
  });
  const found = candidates.find(({ route }) => takes(route, method));
  if (found) return found;
  if (candidates.length === 0) {
    const message = `There is no route ${pathname}.`;
    const error = new OffshootError({ class: "not-found", code: "no-route", message, fix: SEE_ROUTES });
    return errorResponse(errorDocument(error));
  }
  const allowed = candidates.map(({ route }) => route.method);
  const message = `${pathname} does not take ${method}.`;
  const fix = `Use ${allowed.join(" or ")}. ${SEE_ROUTES}`;
  const error = invalid("bad-method", message, fix);
  return errorResponse(errorDocument(error, 405), { allow: allowed.join(", ") });
}

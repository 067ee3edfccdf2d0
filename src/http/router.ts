import { unescape as percentDecode } from "node:querystring";

export type Match<Route> = { route: Route; id: string } | { route?: undefined; allowed: string[] };

/** Finds a request's route. `allowed` lists the methods of its path, if it has any. A path has at most one parameter. */
export function createRouter<Route extends { method: string; path: string }>(
  routes: Route[],
): (method: string, path: string) => Match<Route> {
  const patterns = routes.map((route) => ({
    route,
    start: route.path.replace(/\{.*/, ""),
    pattern: new RegExp(`^${route.path.replaceAll(".", "\\.").replace(/\{\w+\}/, "([^/]+)")}$`),
  }));
  return (method, path) => {
    const allowed: string[] = [];
    for (const { route, start, pattern } of patterns) {
      const match = path.startsWith(start) && pattern.exec(path);
      if (!match) continue;
      if (route.method === (method === "HEAD" ? "GET" : method)) return { route, id: percentDecode(match[1] ?? "") };
      allowed.push(route.method);
    }
    return { allowed };
  };
}

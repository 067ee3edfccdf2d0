export interface Outgoing {
  method: string;
  headers: Record<string, string>;
  body: string | undefined;
  signal: AbortSignal;
}

export interface Answer {
  status: number;
  /** By its name in lower case. */
  header(name: string): string | undefined;
  bytes: Uint8Array;
}

/**
 * One request, to the last byte of its answer. It follows no redirect, which would turn a POST into a GET whose answer
 * could pass for success.
 */
export type Send = (url: string, outgoing: Outgoing) => Promise<Answer>;

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

export function sendWith(fetch: Fetch): Send {
  return async (url, outgoing) => {
    const response = await fetch(url, { ...outgoing, redirect: "manual" });
    const bytes = new Uint8Array(await response.arrayBuffer());
    return { status: response.status, header: (name) => response.headers.get(name) ?? undefined, bytes };
  };
}

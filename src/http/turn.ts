import { setImmediate } from "node:timers/promises";
import { type AnyRequest, isWebRequest } from "../signing/read-body.js";

let turn: Promise<void> | undefined;

/**
 * Serves a request once the event loop has read every socket that is ready. Those requests then take each step together,
 * which under load is far quicker than serving one after another.
 */
export async function serveAtEndOfTurn<Answer>(request: AnyRequest, serve: () => Promise<Answer>): Promise<Answer> {
  // A host that watches the body go by would otherwise have it gone before we read it.
  const stream = isWebRequest(request) ? undefined : request.pause();
  turn ??= setImmediate().then(() => {
    turn = undefined;
  });
  await turn;
  try {
    return await serve();
  } finally {
    // A body that was refused unread would hold up its connection.
    stream?.resume();
  }
}

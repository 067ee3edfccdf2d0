import { HookyardError, messageOf } from "../../errors/hookyard-error.js";
import { Tripped } from "../connection.js";

export const LOCK_TIMEOUT = 5000;

/** The SQLSTATE of an error that the server sent. */
function stateOf(error: unknown): string | undefined {
  const { severity, code } = error as { severity?: string; code?: string };
  return severity === undefined ? undefined : code;
}

/** It lost a deadlock, the host dropped the session's plans, or a migration outdated one. */
export function isWorthRepeating(error: unknown): boolean {
  return ["40P01", "26000", "0A000"].includes(stateOf(error) ?? "");
}

/** Data, constraints, syntax and limits. The rest are about the server, its disk, our rights or the way there. */
function isAboutStatement(state: string): boolean {
  return /^(0A|21|22|23|26|42|54)/.test(state) && state !== "42501";
}

function isBusy(state: string): boolean {
  return ["55P03", "57014", "40P01"].includes(state);
}

/** The server refused the transaction, and the session is as good as before. */
export function isRefusal(error: unknown): boolean {
  const state = stateOf(error) ?? "";
  return error instanceof Tripped || isAboutStatement(state) || isBusy(state);
}

/** Only the message is passed on: pg's errors also carry the URL, the client with its password, or the failing row. */
export function toStoreError(error: unknown): Error {
  if (error instanceof Tripped || error instanceof HookyardError) return error;
  const state = stateOf(error) ?? "";
  const message = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  if (state === "55P03") {
    return new HookyardError(
      "store_busy",
      `Another connection has held a lock in the database for ${LOCK_TIMEOUT / 1000} s. ` +
        "The likely cause is a plain emit awaited inside your own transaction: pass it as `transaction` instead",
    );
  }
  if (isBusy(state)) return new HookyardError("store_busy", `PostgreSQL is too busy: ${message}`);
  if (isAboutStatement(state)) return new Error(message);
  if (message.includes("client password must be"))
    return new HookyardError("store_unavailable", "PostgreSQL asks for a password. Put it in the URL or in PGPASSWORD");
  return new HookyardError("store_unavailable", `PostgreSQL cannot be used: ${message}`);
}

import type { Statement } from "./connection.js";
import type { Settlement } from "./engine.js";

/** One transaction of a database's `settle`. */
export interface Settling {
  settlements: Settlement[];
  /** Those whose attempt gets a row of its own. */
  attempted: Settlement[];
  before: Statement[];
}

/** The attempt that succeeds is kept in the delivery's row, which is written then anyway. Most need no other. */
export function successOf({ next, attempt }: Settlement): Settlement["attempt"] {
  return next.state === "delivered" ? attempt : undefined;
}

export function reasonOf({ next }: Settlement): string | null {
  return "reason" in next ? next.reason : null;
}

export async function settleWith(
  write: (settling: Settling) => Promise<boolean[]>,
  { settlements, before }: Omit<Settling, "attempted">,
): Promise<boolean[]> {
  const attempted = settlements.filter((each) => each.attempt && !successOf(each));
  const matched = await write({ settlements, attempted, before });
  // Without its lease a success may not touch the delivery, but the request was made.
  const late = settlements.filter((each, place) => !matched[place] && successOf(each));
  if (late.length > 0) await write({ settlements: [], attempted: late, before: [] });
  return matched;
}

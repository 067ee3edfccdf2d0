import type { Statement } from "../connection.js";
import type { Settlement } from "../engine.js";
import { forAll } from "./statements.js";

/** Replacing makes a repeat harmless, and lets a late outcome overwrite the note that its lease ran out. */
export function insertAttempts(rows: string): string {
  return `
    INSERT INTO hookyard.attempts (delivery_id, number, at, duration, status, error_code, error, response)
    SELECT * FROM ${rows} u (id) WHERE (SELECT true FROM hookyard.deliveries WHERE id = u.id LIMIT 1)
    ON CONFLICT (delivery_id, number) DO UPDATE SET at = excluded.at, duration = excluded.duration, status = excluded.status,
      error_code = excluded.error_code, error = excluded.error, response = excluded.response`;
}

const ATTEMPTS: string = insertAttempts(
  "unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::text[], $7::text[], $8::bytea[])",
);

export function recordAttempts(settlements: Settlement[]): Statement[] {
  // One statement may not write a row twice.
  const attempts = new Map<string, unknown[]>();
  for (const { deliveryId, attempt } of settlements) {
    if (!attempt) continue;
    const { number, at, duration, status, errorCode, error, response } = attempt;
    attempts.set(`${deliveryId} ${number}`, [deliveryId, number, at, duration, status, errorCode, error, response]);
  }
  return forAll([...attempts.values()], ATTEMPTS, (values) => values);
}

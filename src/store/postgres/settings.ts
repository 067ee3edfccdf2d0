import type { Statement } from "../connection.js";
import { LOCK_TIMEOUT } from "./failure.js";

/**
 * The queue swings between empty and huge faster than its statistics follow, so the planner is kept to plain index
 * scans, which every query has an index for, and which also mark dead entries for the next scan to skip. The
 * keep-alives free the locks of a machine that dies half-way through sending a transaction.
 */
const VALUES: Record<string, string> = {
  lock_timeout: `'${LOCK_TIMEOUT}'`,
  statement_timeout: "$1",
  plan_cache_mode: "$2",
  // In a session that keeps our settings, only a reset tells what the operator has chosen since.
  synchronous_commit: `
    CASE CASE WHEN $3 THEN current_setting('synchronous_commit') ELSE set_config('synchronous_commit', NULL, false) END
    WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END`,
  enable_seqscan: "'off'",
  enable_bitmapscan: "'off'",
  jit: "'off'",
  tcp_keepalives_idle: "'3'",
  tcp_keepalives_interval: "'1'",
  bytea_output: "'hex'",
};
const SET_ALL = `
  SELECT ${Object.entries(VALUES).map(([name, value]) => `set_config('${name}', ${value}, $3)`)}, pg_backend_pid() AS process`;

export interface SessionSettings {
  statementTimeout: number;
  keepsPlans: boolean;
}

/** Its row has the session's `process`. Unless they are `lasting`, the settings end with the transaction. */
export function setSettings({ statementTimeout, keepsPlans }: SessionSettings, lasting: boolean): Statement {
  const parameters = [String(statementTimeout), keepsPlans ? "force_generic_plan" : "auto", String(!lasting)];
  return { sql: SET_ALL, parameters, frequent: true };
}

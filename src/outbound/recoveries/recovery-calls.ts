import { z } from "zod";
import { auditLine } from "../../access/audit.js";
import { type Acting, actorField, type Caller, reachOf, tenantOption } from "../../access/caller.js";
import { type Context, showOutbox } from "../../access/context.js";
import { findOwned } from "../../access/find.js";
import { fieldError } from "../../errors/hookyard-error.js";
import { idField, timeField } from "../../input/fields.js";
import { idRange, type Page, type PageOptions, pageFields, toPage } from "../../input/page.js";
import { parseInput } from "../../input/parse.js";
import { ownerOf } from "../../store/channel.js";
import type { RecoveryRow } from "../../store/tables.js";
import { toDate } from "../../time/duration.js";
import { newId } from "../../time/ids.js";
import { countManualSend } from "../deliveries/manual-sends.js";
import { findLive } from "../subscriptions/change.js";
import { FIRST_FAILED, FIRST_MISSED } from "./recovery-task.js";

export interface RecoverOptions extends Acting {
  since: Date | string;
  /** Now, by default. */
  until?: Date | string;
  /** Also sends the period's messages that it wants and never got, such as those from before it was made. */
  includeMissed?: boolean;
}

export interface Recovery {
  id: string;
  subscriptionId: string;
  tenant: string | null;
  since: Date;
  until: Date;
  includeMissed: boolean;
  /** `done` means that everything has been queued, not that it has been delivered. */
  state: RecoveryRow["state"];
  /** Deliveries and messages to look at, how many have been, and how many of those were queued. */
  total: number;
  scanned: number;
  queued: number;
  createdAt: Date;
  finishedAt: Date | null;
}

export interface RecoveryCalls {
  /** Starts a durable job that resends what failed in a period and has not been delivered or queued again since. */
  recover(subscriptionId: string, options: RecoverOptions): Promise<Recovery>;
  getRecovery(id: string): Promise<Recovery>;
  listRecoveries(
    options?: PageOptions & { tenant?: string; subscriptionId?: string },
  ): Promise<Page<"recoveries", Recovery>>;
}

export const recoverInput = z.strictObject({
  since: timeField,
  until: timeField.optional(),
  includeMissed: z.boolean().default(false),
  ...actorField,
});
export const recoveryQuery = z.strictObject({ ...pageFields, ...tenantOption, subscriptionId: idField.optional() });

function toRecovery(row: RecoveryRow): Recovery {
  const { id, subscriptionId, state, scanned, queued } = row;
  return {
    id,
    subscriptionId,
    tenant: ownerOf(row.channel).tenant,
    since: new Date(row.since),
    until: new Date(row.until),
    includeMissed: row.includeMissed === 1,
    state,
    // Rows are purged, and deliveries fail, while the job runs.
    total: state === "done" ? scanned : Math.max(row.total, scanned),
    scanned,
    queued,
    createdAt: new Date(row.createdAt),
    finishedAt: toDate(row.finishedAt),
  };
}

export function recoveryCalls(context: Context, caller: Caller): RecoveryCalls {
  const { store, clock } = context;
  return {
    async recover(subscriptionId, options) {
      countManualSend(context, caller);
      const { since, until, includeMissed, actor = caller.actor } = parseInput(recoverInput, options ?? {});
      const { id, channel } = await findLive(context, caller, subscriptionId);
      await showOutbox(context);
      const now = clock.now();
      const end = Math.min(until ?? Number.POSITIVE_INFINITY, now + 1);
      if (since >= end)
        throw fieldError(
          "invalid_input",
          "since",
          until === undefined || since > now ? "must be in the past" : "must be before until",
        );
      const job = {
        subscriptionId: id,
        channel,
        since,
        until: end,
        cursor: includeMissed ? FIRST_MISSED : FIRST_FAILED,
        createdAt: now,
      };
      const total = await store.recoveries.count(job, includeMissed);
      const progress = { state: "running", total, scanned: 0, queued: 0, finishedAt: null } as const;
      const recovery: RecoveryRow = {
        ...job,
        ...progress,
        id: newId("rec", now),
        includeMissed: includeMissed ? 1 : 0,
      };
      const detail = { recovery_id: recovery.id, since: new Date(since), until: new Date(end) };
      const line = auditLine(context, {
        actor,
        role: caller.role,
        action: "subscription.recovered",
        channel,
        subject: id,
        detail,
      });
      await store.recoveries.create({ recovery, alongside: [line] });
      return toRecovery(recovery);
    },

    getRecovery: async (id) => toRecovery(await findOwned(caller, "rec", id, store.recoveries)),

    async listRecoveries(options = {}) {
      const query = parseInput(recoveryQuery, options);
      const rows = await store.recoveries.list(reachOf(caller, query), query.subscriptionId, idRange("rec", query));
      return toPage("recoveries", rows.map(toRecovery), query);
    },
  };
}

import { z } from "zod";
import { idField } from "../input/fields.js";
import { idRange, type Page, type PageOptions, pageFields, toPage } from "../input/page.js";
import { parseInput } from "../input/parse.js";
import type { Statement } from "../store/connection.js";
import type { AuditEntry } from "../store/subjects/audit.js";
import { type Acting, actorField, type Caller, reachOf, tenantOption } from "./caller.js";
import type { Context } from "./context.js";

export interface AuditLine {
  id: string;
  at: Date;
  /** A tenant sees `operator` in place of the name of anyone who acted for the operator. */
  actor: string;
  /** Such as `subscription.revoked`. */
  action: string;
  /** Null for what belongs to the operator. */
  tenant: string | null;
  /** The id or name of what it was done to. */
  subject: string;
  detail: Record<string, unknown> | null;
}

export interface AuditCalls {
  /** Who did what, newest first. */
  listAudit(options?: PageOptions & { tenant?: string; subject?: string }): Promise<Page<"audit", AuditLine>>;
}

export const auditQuery = z.strictObject({ ...pageFields, ...tenantOption, subject: idField.optional() });
/** The actor of what Hookyard does by itself, such as pausing a subscription that is gone. */
const HOOKYARD = "hookyard";
const acting = z.strictObject(actorField);

/** For a call whose only option is `actor`. */
export function actorOf(caller: Caller, options: Acting = {}): string {
  return parseInput(acting, options).actor ?? caller.actor;
}

/** To commit with the action itself. */
export function auditLine({ store, clock }: Context, entry: Omit<AuditEntry, "at">): Statement {
  return store.audit.line({ ...entry, at: clock.now() });
}

export function auditCalls({ store }: Context, caller: Caller): AuditCalls {
  return {
    async listAudit(options = {}) {
      const query = parseInput(auditQuery, options);
      const rows = await store.audit.list(reachOf(caller, query), query.subject, idRange("aud", query));
      const lines = rows.map(({ byTenant, ...row }): AuditLine => {
        const isNamed = caller.role === "operator" || byTenant || row.actor === HOOKYARD;
        return { ...row, at: new Date(row.at), actor: isNamed ? row.actor : "operator" };
      });
      return toPage("audit", lines, query);
    },
  };
}

import type { Range } from "../../input/page.js";
import { newId } from "../../time/ids.js";
import { type Channel, ownerOf, type Reach } from "../channel.js";
import type { Statement } from "../connection.js";
import { below, equals, statement } from "../queries.js";
import type { AuditRow } from "../tables.js";
import { Subject } from "./subject.js";

export interface AuditEntry {
  at: number;
  actor: string;
  /** Whom the actor acted for. Left out, it is the operator, whose people are not named to a tenant. */
  role?: "operator" | "tenant";
  /** A noun and a past verb, such as `subscription.revoked`. */
  action: string;
  channel: Channel;
  subject: string;
  /** Never a secret. */
  detail?: object | undefined;
}

export interface StoredAuditLine extends Omit<AuditRow, "detail"> {
  byTenant: boolean;
  detail: Record<string, unknown> | null;
}

function toLine(row: AuditRow): StoredAuditLine {
  const { by_tenant: byTenant = false, ...detail } = JSON.parse(row.detail ?? "{}");
  return { ...row, byTenant, detail: Object.keys(detail).length > 0 ? detail : null };
}

export class AuditStore extends Subject {
  /** For the transaction of the action itself, so that there is never one without the other. */
  line({ at, actor, role, action, channel, subject, detail }: AuditEntry): Statement {
    const kept = role === "tenant" ? { ...detail, by_tenant: true } : detail;
    const { tenant } = ownerOf(channel);
    const row = {
      id: newId("aud", at),
      at,
      actor,
      action,
      tenant,
      subject,
      detail: kept ? JSON.stringify(kept) : null,
    };
    return statement(this.q.db.insertInto("audit").values(row));
  }

  async list(reach: Reach, subject: string | undefined, range: Range<string>): Promise<StoredAuditLine[]> {
    const rows = await this.q.scan(
      this.q.db
        .selectFrom("audit")
        .selectAll()
        .where(equals("tenant", reach === "everywhere" ? undefined : (ownerOf(reach).tenant ?? "")))
        .where(equals("subject", subject))
        .where(below("id", range.before))
        .orderBy("id", "desc")
        .limit(range.limit),
    );
    return rows.map(toLine);
  }
}

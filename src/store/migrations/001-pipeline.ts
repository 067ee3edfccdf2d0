import { createIndex, createTable, type Ddl, type Migration } from "./migration.js";

function configuration(ddl: Ddl): string[] {
  const { text } = ddl;
  return [
    createTable(ddl, "meta", `name ${text} PRIMARY KEY, value text NOT NULL`),
    createTable(
      ddl,
      "event_types",
      `name ${text} PRIMARY KEY, description text, schema text, example text, created_at bigint NOT NULL`,
    ),
    createTable(ddl, "channels", `name ${text} PRIMARY KEY, version text NOT NULL`, ddl.narrow),
    createTable(
      ddl,
      "subscriptions",
      `id ${text} PRIMARY KEY, channel ${text} NOT NULL, state text NOT NULL, pause_reason text,
       timeout bigint, rate_limit bigint, max_concurrency bigint,
       outages bigint NOT NULL DEFAULT 0, failing_since bigint, probe_at bigint, was_down bigint NOT NULL DEFAULT 0,
       rate_at double precision NOT NULL DEFAULT 0, last_error text,
       version bigint NOT NULL, created_at bigint NOT NULL, updated_at bigint NOT NULL,
       url text, label text, settings text NOT NULL, secrets text NOT NULL`,
    ),
    createIndex(ddl, "subscriptions", "by_channel", "channel, id"),
    createTable(
      ddl,
      "sources",
      `id ${ddl.serial}, slug ${text} UNIQUE, name text NOT NULL, provider text NOT NULL, active bigint NOT NULL,
       settings text NOT NULL, secrets text NOT NULL,
       version bigint NOT NULL, created_at bigint NOT NULL, updated_at bigint NOT NULL`,
    ),
  ];
}

function idempotencyKeys(ddl: Ddl): string[] {
  const { text } = ddl;
  const columns = `channel ${text} NOT NULL, key ${text} NOT NULL, digest text NOT NULL, message_id ${text} NOT NULL,
    created_at bigint NOT NULL`;
  if (ddl.listedAtAccept) {
    return [
      createTable(ddl, "idempotency_keys", `${columns}, PRIMARY KEY (channel, key)`),
      createIndex(ddl, "idempotency_keys", "by_message", "message_id"),
    ];
  }
  return [
    createTable(ddl, "idempotency_keys", `position ${ddl.serial}, mark bigint NOT NULL, ${columns}`),
    createTable(ddl, "key_marks", "mark bigint, position bigint, PRIMARY KEY (mark, position)", ddl.narrow),
    createTable(ddl, "keys_moved", "position bigint NOT NULL"),
    `INSERT INTO ${ddl.table("keys_moved")} VALUES (0)`,
  ];
}

function messages(ddl: Ddl): string[] {
  const { text, bytes } = ddl;
  return [
    createTable(
      ddl,
      "messages",
      `id ${text} PRIMARY KEY, channel ${text} NOT NULL, type ${text} NOT NULL, actor text, ordering_key ${text},
       deliver_at bigint, size bigint NOT NULL, request_id ${text}, created_at bigint NOT NULL,
       listed bigint NOT NULL DEFAULT ${ddl.listedAtAccept}`,
    ),
    createIndex(ddl, "messages", "by_channel", "channel, id", "listed = 1"),
    createIndex(ddl, "messages", "by_type", "type, id", "listed = 1"),
    createIndex(ddl, "messages", "by_request", "request_id", "request_id IS NOT NULL"),
    // With its message's type, a payload is all that an attempt has to read.
    createTable(ddl, "payloads", `id ${text} PRIMARY KEY, type text, headers text, bytes ${bytes} NOT NULL`),
    ...ddl.compress("payloads", "bytes"),
    ...idempotencyKeys(ddl),
    createTable(
      ddl,
      "events",
      `id ${ddl.serial}, source_id bigint NOT NULL, event_id ${text}, message_id ${text} NOT NULL,
       received_at bigint NOT NULL, UNIQUE (source_id, event_id)`,
    ),
    createIndex(ddl, "events", "by_source", "source_id, id"),
    createIndex(ddl, "events", "by_message", "message_id"),
    createTable(
      ddl,
      "outbox",
      `position ${ddl.serial}, id ${text} NOT NULL, channel ${text} NOT NULL, type text NOT NULL, actor text,
       ordering_key text, deliver_at bigint, headers text, created_at bigint NOT NULL, error text, bytes ${bytes} NOT NULL`,
      ddl.churning,
    ),
  ];
}

function deliveries(ddl: Ddl): string[] {
  const { text } = ddl;
  // No index has `state`, so the usual end of a delivery changes none. Pending deliveries are found in the queue.
  const undelivered = "listed = 1 AND reason IS NOT NULL";
  return [
    createTable(
      ddl,
      "deliveries",
      `id ${text} PRIMARY KEY, message_id ${text} NOT NULL, subscription_id ${text} NOT NULL, channel ${text} NOT NULL,
       type ${text} NOT NULL, state ${text} NOT NULL, reason text, error text, retry_of ${text},
       created_at bigint NOT NULL, settled_at bigint, listed bigint NOT NULL DEFAULT ${ddl.listedAtAccept},
       success_number bigint, success_at bigint, success_duration bigint, success_status bigint, success_response ${ddl.bytes}`,
      ddl.updatedOnce,
    ),
    createIndex(ddl, "deliveries", "by_message", "message_id, subscription_id"),
    createIndex(ddl, "deliveries", "by_subscription", "subscription_id, id", "listed = 1"),
    createIndex(ddl, "deliveries", "by_channel", "channel, id", "listed = 1"),
    createIndex(ddl, "deliveries", "by_type", "type, id", "listed = 1"),
    createIndex(ddl, "deliveries", "undelivered", "id", undelivered),
    createIndex(ddl, "deliveries", "undelivered_by_subscription", "subscription_id, id", undelivered),
    createIndex(ddl, "deliveries", "undelivered_by_channel", "channel, id", undelivered),
    createTable(
      ddl,
      "queue",
      `delivery_id ${text} PRIMARY KEY, subscription_id ${text} NOT NULL, message_id ${text} NOT NULL,
       status text NOT NULL, due_at bigint NOT NULL, first_due_at bigint NOT NULL, attempts bigint NOT NULL,
       interruptions bigint NOT NULL DEFAULT 0, lease text, gated bigint NOT NULL DEFAULT 0, size bigint NOT NULL,
       ordering_key ${text}, position bigint`,
      `${ddl.narrow} ${ddl.churning}`,
    ),
    createIndex(ddl, "queue", "ready", "subscription_id, attempts DESC, delivery_id", "status = 'ready'"),
    createIndex(ddl, "queue", "waiting", "due_at", "status = 'waiting'"),
    createIndex(ddl, "queue", "leased", "due_at", "status = 'leased'"),
    createIndex(ddl, "queue", "gated", "subscription_id", "status = 'leased' AND gated = 1"),
    createIndex(ddl, "queue", "ordered", "subscription_id, ordering_key, position", "ordering_key IS NOT NULL"),
    createTable(
      ddl,
      "attempts",
      `delivery_id ${text} NOT NULL, number bigint NOT NULL, at bigint NOT NULL, duration bigint NOT NULL, status bigint,
       error_code text, error text, response ${ddl.bytes}, PRIMARY KEY (delivery_id, number)`,
      ddl.narrow,
    ),
    createTable(
      ddl,
      "recoveries",
      `id ${text} PRIMARY KEY, subscription_id ${text} NOT NULL, channel ${text} NOT NULL, since bigint NOT NULL,
       until bigint NOT NULL, include_missed bigint NOT NULL, state text NOT NULL, cursor ${text} NOT NULL,
       total bigint NOT NULL, scanned bigint NOT NULL, queued bigint NOT NULL, created_at bigint NOT NULL, finished_at bigint`,
    ),
    createIndex(ddl, "recoveries", "by_subscription", "subscription_id, id"),
    createIndex(ddl, "recoveries", "running", "subscription_id, id", "state = 'running'"),
  ];
}

function packs(ddl: Ddl): string[] {
  const columns = `at bigint NOT NULL, due_at bigint NOT NULL, first_message_id ${ddl.text} NOT NULL, unsettled bigint NOT NULL,
    deliveries text NOT NULL`;
  // SQLite has few rows to search, and an index would be one more page in each commit.
  if (!ddl.listedAtAccept)
    return [createTable(ddl, "packs", `position integer PRIMARY KEY, lease text NOT NULL, ${columns}`)];
  return [
    createTable(ddl, "packs", `lease ${ddl.text} PRIMARY KEY, ${columns}`, ddl.churning),
    // A pack is seldom read and soon gone, so one that fits a page is not worth compressing.
    `ALTER TABLE ${ddl.table("packs")} SET (toast_tuple_target = 8160)`,
    ...ddl.compress("packs", "deliveries"),
  ];
}

function access(ddl: Ddl): string[] {
  const { text } = ddl;
  return [
    createTable(
      ddl,
      "audit",
      `id ${text} PRIMARY KEY, at bigint NOT NULL, actor text NOT NULL, action text NOT NULL, tenant ${text},
       subject ${text} NOT NULL, detail text`,
    ),
    createIndex(ddl, "audit", "by_tenant", "tenant, id"),
    createIndex(ddl, "audit", "by_subject", "subject, id"),
    createTable(
      ddl,
      "api_keys",
      `id ${text} PRIMARY KEY, hash ${text} NOT NULL UNIQUE, name text NOT NULL, access text NOT NULL, tenant ${text},
       created_at bigint NOT NULL, revoked_at bigint`,
    ),
  ];
}

export const pipeline: Migration = {
  name: "pipeline",
  breaking: true,
  statements: (ddl: Ddl): string[] => [configuration, messages, deliveries, packs, access].flatMap((part) => part(ddl)),
};

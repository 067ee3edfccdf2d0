/**
 * Stores messages, but for those that repeat a key or an event id. For a small commit, setting a statement up costs the
 * server more than running it, so each has only the parts that its messages need.
 *
 * Rows are looked up in subqueries with a LIMIT, which the planner cannot turn into a join over a whole table.
 */
import type { Statement } from "../connection.js";
import type { NewMessage } from "../engine.js";
import { forAll, rowsAsJson } from "./statements.js";

/** What stops one kind of duplicate. */
interface Dedup {
  applies(message: NewMessage): boolean;
  /** Its two columns of `given`, each with its type. The first is null for a message that it does not apply to. */
  columns: [[string, string], [string, string]];
  values(message: NewMessage): unknown[];
  /** Makes `taken`. In sorted order, so that two commits with the same ones wait for each other in one direction only. */
  take: string;
  taken: string;
  /** What the repeat `r` lost to. */
  holder: string;
}

const KEY_HOLDER = "FROM hookyard.idempotency_keys WHERE channel = r.channel AND key = r.key LIMIT 1";

const KEYS: Dedup = {
  applies: ({ idempotency }) => idempotency !== undefined,
  columns: [
    ["key", "text"],
    ["digest", "text"],
  ],
  values: ({ idempotency }) => [idempotency?.key, idempotency?.digest],
  take: `
    keys AS (
      INSERT INTO hookyard.idempotency_keys (message_id, channel, key, digest, created_at)
      SELECT id, channel, key, digest, created_at FROM given WHERE key IS NOT NULL
      ORDER BY channel COLLATE "C", key COLLATE "C", place ON CONFLICT (channel, key) DO NOTHING RETURNING message_id),`,
  taken: "keys",
  holder: `(SELECT message_id, created_at, NULL::bigint AS serial ${KEY_HOLDER})`,
};

const EVENTS: Dedup = {
  applies: ({ event }) => event !== undefined,
  columns: [
    ["source_id", "bigint"],
    ["event_id", "text"],
  ],
  values: ({ event }) => [event?.sourceId, event?.eventId],
  take: `
    numbered AS MATERIALIZED (
      SELECT nextval('hookyard.events_id_seq') AS serial, id, source_id, event_id, created_at FROM given g
      WHERE source_id IS NOT NULL
        AND (SELECT 1 FROM hookyard.events WHERE source_id = g.source_id AND event_id = g.event_id LIMIT 1) IS NULL),
    events AS (
      INSERT INTO hookyard.events (id, message_id, source_id, event_id, received_at)
      SELECT * FROM numbered ORDER BY source_id, event_id COLLATE "C", serial
      ON CONFLICT (source_id, event_id) DO NOTHING RETURNING message_id, id, received_at),`,
  taken: "events",
  holder: `(
    SELECT message_id, received_at AS created_at, id AS serial FROM hookyard.events
    WHERE source_id = r.source_id AND event_id = r.event_id LIMIT 1)`,
};

const COLUMNS: [name: string, type: string][] = [
  ["id", "text"],
  ["channel", "text"],
  ["type", "text"],
  ["actor", "text"],
  ["ordering_key", "text"],
  ["deliver_at", "bigint"],
  ["request_id", "text"],
  ["created_at", "bigint"],
  ["headers", "text"],
  ["start", "int"],
  ["size", "int"],
];

const REPEATS = "json_to_recordset(current_setting('hookyard.repeats')::json)";

interface Texts {
  insert: string;
  findHolders: Statement[];
  refuseConflicts: Statement[];
}

/** What loses is noted in a setting, for the statements that follow: the insert cannot see the winner's row. */
function textsFor(dedups: Dedup[]): Texts {
  const own = dedups.flatMap(({ columns }) => columns);
  const columns = [...COLUMNS, ...own];
  const isNew = `
    ${dedups.map(({ columns: [[name]] }) => `${name} IS NULL`).join(" AND ")}
    OR id IN (${dedups.map(({ taken }) => `SELECT message_id FROM ${taken}`).join(" UNION ALL ")})`;
  const given = `
    WITH given AS MATERIALIZED (
      SELECT * FROM unnest(${columns.map(([, type], index) => `$${index + 1}::${type}[]`)})
      WITH ORDINALITY u (${columns.map(([name]) => name)}, place)),`;
  const payloads = (from: string): string => `
    INSERT INTO hookyard.payloads (id, type, headers, bytes)
    SELECT id, type, headers, substr($${columns.length + 1}::bytea, start, size) FROM ${from}`;
  const messages = (from: string): string => `
    INSERT INTO hookyard.messages (id, channel, type, actor, ordering_key, deliver_at, size, request_id, created_at)
    SELECT id, channel, type, actor, ordering_key, deliver_at, size, request_id, created_at FROM ${from}`;
  if (dedups.length === 0)
    return {
      insert: `${given} payloads AS (${payloads("given")}) ${messages("given")}`,
      findHolders: [],
      refuseConflicts: [],
    };

  const newEvents =
    "SELECT message_id AS id, message_id, received_at AS created_at, id AS serial FROM events UNION ALL";
  const lost = `(SELECT id, channel, ${own.map(([name]) => name)} FROM marked WHERE NOT is_new)`;
  const insert = `${given} ${dedups.map(({ take }) => take).join("")}
    marked AS MATERIALIZED (SELECT *, ${isNew} AS is_new FROM given),
    payloads AS (${payloads("marked WHERE is_new")}),
    messages AS (${messages("marked WHERE is_new")})
    ${dedups.includes(EVENTS) ? newEvents : ""}
    SELECT NULL, NULL, NULL, NULL WHERE set_config('hookyard.repeats', ${rowsAsJson(lost)}, true) IS NULL`;
  const repeats = `${REPEATS} r (id text, channel text, ${own.map((column) => column.join(" "))})`;
  const holders = `SELECT r.id, h.* FROM ${repeats}, LATERAL (${dedups.map(({ holder }) => holder).join(" UNION ALL ")}) h`;
  const conflicts = `SELECT r.id FROM ${repeats} WHERE r.digest <> (SELECT digest ${KEY_HOLDER})`;
  return {
    insert,
    findHolders: [{ sql: holders, frequent: true }],
    refuseConflicts: dedups.includes(KEYS) ? [{ sql: conflicts, guard: "conflict", frequent: true }] : [],
  };
}

/** Kept, since a text that is made anew has to be hashed anew to find its plan. */
const texts = new Map<string, Texts>();

/** Their rows are holders: one for each event and each duplicate, with its message's `id`. */
export function insertMessages(messages: NewMessage[]): Statement[] {
  const dedups = [KEYS, EVENTS].filter(({ applies }) => messages.some(applies));
  const shape = dedups.map(({ taken }) => taken).join();
  const { insert, findHolders, refuseConflicts } = texts.getOrInsertComputed(shape, () => textsFor(dedups));
  let end = 1;
  const values = (message: NewMessage): unknown[] => {
    const { id, channel, type, actor, orderingKey, deliverAt, requestId, createdAt, headers, bytes } = message;
    const row: unknown[] = [
      id,
      channel,
      type,
      actor,
      orderingKey,
      deliverAt,
      requestId,
      createdAt,
      headers,
      end,
      bytes.length,
    ];
    end += bytes.length;
    for (const dedup of dedups) row.push(...dedup.values(message));
    return row;
  };
  // The payloads travel as one value, and are cut apart only as they are stored.
  const payloads = Buffer.concat(messages.map(({ bytes }) => bytes));
  return [...forAll(messages, insert, values, payloads), ...findHolders, ...refuseConflicts];
}

/** Selects the ids of those that `insertMessages` left out, later in its transaction. Undefined where it can leave none out. */
export function repeatsAmong(messages: NewMessage[]): string | undefined {
  const mayRepeat = messages.some((message) => KEYS.applies(message) || EVENTS.applies(message));
  return mayRepeat ? `SELECT id FROM ${REPEATS} r (id text)` : undefined;
}

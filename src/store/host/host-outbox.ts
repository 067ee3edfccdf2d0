import { sql } from "kysely";
import { badTransaction, type Rows, type SyncTransaction, type Transaction } from "../../transaction/transaction.js";
import type { Statement } from "../connection.js";
import { type Queries, statement } from "../queries.js";
import type { EventTypeRow, OutboxRow } from "../tables.js";
import { PostgresGate, TRANSACTION_ID } from "./postgres.js";
import { enterSqlite } from "./sqlite.js";

/** A host's transaction that is known to be on our database. */
export interface Entered {
  /** The stored event type with this name, or without one, all of them. */
  eventTypes(name?: string): Promise<Pick<EventTypeRow, "name" | "schema">[]>;
  /** In one statement, so all or none even if the host carries on after an error. */
  insert(rows: OutboxRow[]): Promise<void>;
}

function run(transaction: Transaction, { sql: text, parameters = [] }: Statement): Promise<Rows> {
  return transaction.queryRows(text, [...parameters]);
}

function valuesOf({
  id,
  channel,
  type,
  actor,
  orderingKey,
  headers,
  deliverAt,
  createdAt,
  bytes,
}: OutboxRow): unknown[] {
  return [id, channel, type, actor, orderingKey, headers, deliverAt, createdAt, bytes];
}

/** Writes to the outbox through the host's own connection. */
export class HostOutbox {
  readonly #q: Queries;
  readonly #postgres: PostgresGate;
  #entering: Promise<unknown> = Promise.resolve();
  #insertOneSql: string | undefined;

  constructor(q: Queries) {
    this.#q = q;
    this.#postgres = new PostgresGate(q);
  }

  async enter(transaction: Transaction, options: { migrate: boolean }): Promise<Entered> {
    let id: string | undefined;
    if (this.#q.dialect.file === undefined) id = await this.#postgres.enter(transaction);
    else await this.#enterSqlite(transaction, options);
    return {
      eventTypes: (name) => {
        const all = this.#q.db.selectFrom("eventTypes").select(["name", "schema"]);
        return run(transaction, statement(name === undefined ? all : all.where("name", "=", name))) as never;
      },
      insert: async (rows) => {
        if ((await run(transaction, this.#insert(rows, id))).length > 0) return;
        throw badTransaction(
          "is not open: it never began, or has ended. Await BEGIN first, and the emit before its end",
        );
      },
    };
  }

  insertSync(transaction: SyncTransaction, row: OutboxRow, { migrate }: { migrate: boolean }): void {
    if (this.#q.dialect.file === undefined)
      throw badTransaction("is not on PostgreSQL, as Hookyard's database is. They must be the same one");
    const runSync = ({ sql: text, parameters = [] }: Statement): Rows => transaction.querySync(text, [...parameters]);
    const steps = enterSqlite(this.#q, { migrate, database: transaction.database });
    for (let step = steps.next(); !step.done;) {
      let rows: Rows;
      try {
        rows = runSync(step.value);
      } catch (error) {
        step = steps.throw(error);
        continue;
      }
      step = steps.next(rows);
    }
    runSync(this.#insert([row]));
  }

  /** One at a time, so that two first emits in one transaction do not both make the tables. */
  #enterSqlite(transaction: Transaction, options: { migrate: boolean }): Promise<void> {
    const entered = this.#entering.then(async () => {
      const steps = enterSqlite(this.#q, options);
      for (let step = steps.next(); !step.done;) {
        step = await run(transaction, step.value).then(
          (rows) => steps.next(rows),
          (error) => steps.throw(error),
        );
      }
    });
    this.#entering = entered.catch(() => {});
    return entered;
  }

  /**
   * With `transactionId`, it inserts nothing in any other transaction. Otherwise a statement that a client had queued
   * behind the host's ROLLBACK would commit by itself.
   */
  #insert(rows: OutboxRow[], transactionId?: string): Statement {
    const values = rows.map(valuesOf);
    const parameters = ([] as unknown[]).concat(...values, transactionId ?? []);
    if (rows.length > 1) return { sql: this.#insertSql(values, transactionId), parameters };
    // Compiling it would be most of our work for an emit.
    this.#insertOneSql ??= this.#insertSql(values, transactionId);
    return { sql: this.#insertOneSql, parameters };
  }

  #insertSql(values: unknown[][], transactionId: string | undefined): string {
    const { db, dialect } = this.#q;
    const tuples = values.map(
      ([id, channel, type, actor, orderingKey, headers, deliverAt, createdAt, bytes]) =>
        sql`(${id}, ${channel}, ${type}, ${actor}, ${orderingKey}, ${headers}, cast(${deliverAt} as bigint),
          cast(${createdAt} as bigint), cast(${bytes} as ${sql.raw(dialect.ddl.bytes)}))`,
    );
    const isOpen = transactionId === undefined ? sql`true` : sql`${sql.raw(TRANSACTION_ID)} = ${transactionId}`;
    const insert = sql`
      insert into ${sql.table("outbox")} (id, channel, type, actor, ordering_key, headers, deliver_at, created_at, bytes)
      select * from (values ${sql.join(tuples)}) as v where ${isOpen} returning id`;
    return insert.compile(db).sql;
  }
}

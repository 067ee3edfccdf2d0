export type Row = Record<string, unknown>;

export interface Statement {
  sql: string;
  parameters?: readonly unknown[];
  /** Runs it once for each list of parameters. */
  each?: readonly (readonly unknown[])[];
  /** Makes it a condition of its transaction: if it returns a row, nothing is committed and `Tripped` is thrown. */
  guard?: string | undefined;
  /** Its text is run again and again, so a plan for it is worth keeping. */
  frequent?: boolean;
  /** Lifts the time limits from its transaction, for an operator's work on a whole database. */
  unhurried?: boolean;
}

export interface Result {
  /** With camelCase keys, integers as numbers and bytes as Buffers. */
  rows: Row[];
  /** Rows changed by each run of a statement that returns none. */
  changes: number[];
}

export class Tripped extends Error {
  readonly guard: string;
  readonly rows: Row[];

  constructor(guard: string, rows: Row[]) {
    super(`The transaction's condition "${guard}" did not hold`);
    this.guard = guard;
    this.rows = rows;
  }
}

/**
 * A database, as the store needs it. A transaction is handed over whole, so no lock is ever held while JavaScript on
 * the host's thread has yet to run. Failures of the database itself are `store_busy` or `store_unavailable`.
 */
export interface Connection {
  /** A short read, on the delivery path. */
  read(statement: Statement): Promise<Row[]>;
  /** A read that may take long. It never delays a write. */
  scan(statement: Statement): Promise<Row[]>;
  /** One transaction, synced to disk before it resolves. */
  write(statements: Statement[]): Promise<Result[]>;
  /** Waits for what was asked and lets go of the database. A later call opens it again. */
  close(): Promise<void>;
}

const keys = new Map<string, string>();

export function keyOf(column: string): string {
  let key = keys.get(column);
  if (key === undefined) {
    key = column.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
    keys.set(column, key);
  }
  return key;
}

/** `values` has one row after another. */
export function toRows(columns: string[], values: unknown[]): Row[] {
  const names = columns.map(keyOf);
  const rows: Row[] = [];
  for (let at = 0; at < values.length;) {
    const row: Row = {};
    for (const name of names) {
      const value = values[at++];
      row[name] = value instanceof Uint8Array ? Buffer.from(value.buffer, value.byteOffset, value.length) : value;
    }
    rows.push(row);
  }
  return rows;
}

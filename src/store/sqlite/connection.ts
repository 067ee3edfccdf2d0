import type { Connection, Result, Row, Statement } from "../connection.js";
import { Checkpointer, LOG_PAGES } from "./checkpointer.js";
import { SqliteThread } from "./thread.js";

type Role = "writer" | "scanner";

/** One thread for the delivery path and one, started when first needed, for long reads and checkpoints. */
export class SqliteConnection implements Connection {
  readonly #path: string;
  readonly #threads: Partial<Record<Role, SqliteThread>> = {};
  readonly #checkpointer = new Checkpointer(
    (sql) => this.read({ sql }),
    // It must not open what a close has just let go of.
    async (sql) => this.#threads.writer?.ended === false && !this.#closing && this.scan({ sql }),
  );
  #closing: Promise<void> | undefined;
  /** Lets `:memory:` keep its data over a close without keeping a thread. */
  #snapshot: Uint8Array | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  /** What writing and syncing a commit usually takes, in milliseconds. */
  get commitTime(): number {
    return this.#threads.writer?.commitTime ?? 0;
  }

  read(statement: Statement): Promise<Row[]> {
    return this.#rows("writer", statement);
  }

  scan(statement: Statement): Promise<Row[]> {
    return this.#rows(this.#path === ":memory:" ? "writer" : "scanner", statement);
  }

  write(statements: Statement[]): Promise<Result[]> {
    this.#checkpointer.nudge();
    return this.#run("writer", "write", statements);
  }

  close(): Promise<void> {
    this.#closing ??= this.#closeThreads().finally(() => {
      this.#closing = undefined;
    });
    return this.#closing;
  }

  async #closeThreads(): Promise<void> {
    // The last connection to close folds the WAL into the file, so they close one after the other.
    await this.#threads.scanner?.close();
    this.#snapshot = (await this.#threads.writer?.close()) ?? this.#snapshot;
  }

  async #rows(role: Role, statement: Statement): Promise<Row[]> {
    return ((await this.#run(role, "read", [statement]))[0] as Result).rows;
  }

  #run(role: Role, kind: "read" | "write", statements: Statement[]): Promise<Result[]> {
    if (this.#closing) return this.#closing.then(() => this.#run(role, kind, statements));
    let thread = this.#threads[role];
    if (!thread || thread.ended) {
      thread = new SqliteThread({ path: this.#path, snapshot: this.#snapshot, logPages: LOG_PAGES });
      this.#threads[role] = thread;
    }
    return thread.run(kind, statements);
  }
}

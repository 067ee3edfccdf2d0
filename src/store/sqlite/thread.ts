import { Worker } from "node:worker_threads";
import { HookyardError } from "../../errors/hookyard-error.js";
import { type Result, type Statement, Tripped, toRows } from "../connection.js";
import type { RawResult, Request, Response, WorkerOptions } from "./worker.js";

export const BUSY_TIMEOUT = 5000;

function toResult({ columns, values, changes }: RawResult): Result {
  return { rows: toRows(columns, values), changes };
}

function toError(path: string, { code = "", message }: { code?: string | undefined; message: string }): Error {
  if (code.startsWith("SQLITE_BUSY") || code.startsWith("SQLITE_LOCKED")) {
    return new HookyardError(
      "store_busy",
      `Another connection has held the database's write lock for ${BUSY_TIMEOUT / 1000} s. ` +
        "The likely cause is a plain emit awaited inside your own transaction: pass it as `transaction` instead",
    );
  }
  // These are about one statement. The rest are about the file or the disk.
  if (code === "" || /^SQLITE_(ERROR|CONSTRAINT|MISMATCH|RANGE|TOOBIG)/.test(code)) return new Error(message);
  return new HookyardError("store_unavailable", `The database ${path} cannot be used: ${message}`);
}

/** A thread that cannot load is a fault of the build or the install, whose own error does not say what to do. */
function withRemedy({ code, message }: Error & { code?: string }): string {
  const cause = message.replace(/\n.*/s, "");
  if (code === "ERR_DLOPEN_FAILED" || cause.includes("better_sqlite3.node")) {
    return (
      `better-sqlite3 has no binary that loads on this system (${cause}). ` +
      "Compile one with: npm explore better-sqlite3 -- node-gyp rebuild --release --force_build=1"
    );
  }
  if (code?.endsWith("MODULE_NOT_FOUND")) {
    return (
      `its thread did not load (${cause}). Keep hookyard out of your bundle: ` +
      'in Next.js, add serverExternalPackages: ["hookyard"] to next.config; with another bundler, mark it as external'
    );
  }
  return message;
}

/** The main thread's end of one worker. It keeps the process alive only while an answer is awaited. */
export class SqliteThread {
  /** It has been closed or has died, and takes no more work. */
  ended = false;
  /** About the median of recent commits, in milliseconds. Each moves it a step, so one stall counts for little. */
  commitTime = 1;
  readonly #path: string;
  readonly #worker: Worker;
  /** In the order asked, which is nearly the order answered. */
  readonly #waiting: { id: number; resolve(response: Response): void; reject(error: Error): void }[] = [];
  #lastId = 0;

  constructor(options: Omit<WorkerOptions, "busyTimeout">) {
    this.#path = options.path;
    // The path is the same from src/ and from dist/, so tests of the source run the built worker.
    this.#worker = new Worker(new URL("../../../dist/store/sqlite/worker.js", import.meta.url), {
      workerData: { ...options, busyTimeout: BUSY_TIMEOUT },
      // The host's flags may name loaders, or an input type, that do not suit a worker.
      execArgv: [],
      // Its garbage dies with each transaction, and the default would let 48 MB of it gather.
      resourceLimits: { maxYoungGenerationSizeMb: 6 },
    });
    this.#worker.on("message", (responses: Response[]) => {
      for (const response of responses) {
        if (response.commitTime !== undefined) this.commitTime *= response.commitTime > this.commitTime ? 1.05 : 0.95;
        const place = this.#waiting.findIndex(({ id }) => id === response.id);
        if (place !== -1) this.#waiting.splice(place, 1)[0]?.resolve(response);
      }
      if (this.#waiting.length === 0) this.#worker.unref();
    });
    this.#worker.on("error", (error: Error) => this.#die(error));
    this.#worker.on("exit", () => this.#die(new Error("its thread ended")));
  }

  async run(kind: "read" | "write", statements: Statement[]): Promise<Result[]> {
    const { results, tripped, error } = await this.#ask({ id: ++this.#lastId, kind, statements });
    if (error) throw toError(this.#path, error);
    if (tripped) throw new Tripped(tripped.guard, toResult(tripped.result).rows);
    return (results as RawResult[]).map(toResult);
  }

  /** Gives an in-memory database's content. */
  async close(): Promise<Uint8Array | undefined> {
    if (this.ended) return undefined;
    this.ended = true;
    return (await this.#ask({ id: ++this.#lastId, kind: "close" }).catch(() => undefined))?.snapshot;
  }

  #ask(request: Request): Promise<Response> {
    return new Promise((resolve, reject) => {
      this.#worker.postMessage(request);
      if (this.#waiting.length === 0) this.#worker.ref();
      this.#waiting.push({ id: request.id, resolve, reject });
    });
  }

  #die(cause: Error & { code?: string }): void {
    this.ended = true;
    const code = cause.code?.startsWith("SQLITE_BUSY") ? cause.code : "SQLITE_CANTOPEN";
    const message = withRemedy(cause);
    for (const { reject } of this.#waiting.splice(0)) reject(toError(this.#path, { code, message }));
  }
}

import type { Context } from "../access/context.js";
import type { Task } from "../dispatch/periodic.js";
import { toStorable } from "../input/fields.js";
import type { Range } from "../input/page.js";
import { FaultLog } from "../report/logger.js";
import type { Refusal } from "../signing/check.js";
import type { NewRejection } from "../store/subjects/rejections.js";
import { MINUTE } from "../time/duration.js";

export type RejectionReason =
  Refusal | "wrong_verify_token" | "reused_token" | "too_large" | "unread_body" | "inactive" | "invalid_event";

export interface Rejection {
  id: number;
  sourceId: number;
  reason: RejectionReason;
  /** For the operator: the likely cause. */
  detail: string;
  /** How many requests this stands for. More than one in a flood, where the rest tells of one of them. */
  count: number;
  at: Date;
  address: string | null;
  userAgent: string | null;
}

export interface Sender {
  clientAddress: string | undefined;
  header(name: string): string | undefined;
}

/** What one source has refused for one reason since `startedAt`. */
interface Run {
  startedAt: number;
  written: number;
  unwritten: NewRejection | undefined;
}

const WINDOW: number = MINUTE;
/** Per source and reason. Past this many in a window, requests are only counted, and then written as one row. */
const WRITTEN_PER_WINDOW = 5;
const KEPT = 20;

/** Tells the operator why requests were turned away. A flood costs it a few writes a minute. */
export class RejectionLog {
  readonly task: Task;
  readonly #context: Context;
  readonly #runs = new Map<string, Run>();
  readonly #waiting: NewRejection[] = [];
  readonly #faults: FaultLog;
  #writing: Promise<void> = Promise.resolve();

  constructor(context: Context) {
    this.#context = context;
    this.#faults = new FaultLog(context.logger, "Recording rejected requests");
    this.task = {
      name: "Recording rejected requests",
      interval: WINDOW,
      step: () => this.#flush().then(() => undefined),
      flush: () => this.#flush(),
    };
  }

  /** Neither throws nor waits. `explain` is only called for a request that gets a row of its own. */
  add(sourceId: number, reason: RejectionReason, sender: Sender, explain: () => string): void {
    const { clock, events, logger } = this.#context;
    events.emit("rejected", { sourceId, reason });
    const key = `${sourceId} ${reason}`;
    let run = this.#runs.get(key);
    if (!run || clock.elapsed() - run.startedAt >= WINDOW) {
      if (run) this.#write(run);
      run = { startedAt: clock.elapsed(), written: 0, unwritten: undefined };
      this.#runs.set(key, run);
    }
    const shown = (text: string | undefined): string | null => (text ? toStorable(text, 200) : null);
    run.unwritten ??= {
      sourceId,
      reason,
      detail: toStorable(explain(), 1000),
      count: 0,
      at: 0,
      address: shown(sender.clientAddress),
      userAgent: shown(sender.header("user-agent")),
    };
    run.unwritten.count++;
    run.unwritten.at = clock.now();
    if (run.written === 0)
      logger.warn({ sourceId, reason, detail: run.unwritten.detail }, "A source turned a request away");
    if (run.written++ < WRITTEN_PER_WINDOW) this.#write(run);
  }

  async list(sourceId: number, range: Range<number>): Promise<Rejection[]> {
    await this.#flush();
    const rows = await this.#context.store.rejections.list(sourceId, range);
    return rows.map((row) => ({ ...row, reason: row.reason as RejectionReason, at: new Date(row.at) }));
  }

  async #flush(): Promise<void> {
    for (const [key, run] of this.#runs) {
      this.#write(run);
      if (this.#context.clock.elapsed() - run.startedAt >= WINDOW) this.#runs.delete(key);
    }
    await this.#writing;
  }

  /** One write at a time: on PostgreSQL two would not see each other's rows, and together keep too many. */
  #write(run: Run): void {
    const rejection = run.unwritten;
    if (!rejection) return;
    run.unwritten = undefined;
    if (this.#waiting.push(rejection) > 1) return;
    this.#writing = this.#writing
      .then(() => this.#context.store.rejections.add({ rejections: this.#waiting.splice(0), keep: KEPT }))
      .then(
        () => this.#faults.succeeded(),
        (error: unknown) => this.#faults.failed(error),
      );
  }
}

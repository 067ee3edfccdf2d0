import { randomUUID } from "node:crypto";
import type { PoolClient } from "pg";

/**
 * A plan for empty tables may read them whole as they fill. So it is made again after this long, or after this many uses
 * and then each time that they have doubled.
 */
const KEPT_FOR = { ms: 10_000, uses: 250 };
const MAX_PLANS = 100;

export interface Column {
  key: string;
  parse(value: string): unknown;
}

export interface Plan {
  /** Empty for one that is not kept. */
  name: string;
  isNew: boolean;
  /** What the server described when the plan was made. No columns for a statement that gives no rows. */
  description: { columns: Column[] | undefined };
}

export function unnamed(): Plan {
  return { name: "", isNew: true, description: { columns: undefined } };
}

interface Kept extends Omit<Plan, "isNew"> {
  types: string;
  until: number;
  uses: number;
  mostUses: number;
}

/** The prepared statements of one session. Planning a statement of the delivery path takes longer than running it. */
export class Plans {
  static readonly #byClient = new WeakMap<PoolClient, Plans>();
  /** A host's pool may be shared with another copy of this module. */
  readonly #prefix: string = `hookyard_${randomUUID().slice(-12)}_`;
  readonly #kept = new Map<string, Kept>();
  readonly #processId: unknown;
  #isOwnSession = false;

  private constructor(client: PoolClient) {
    this.#processId = (client as PoolClient & { processID: unknown }).processID;
  }

  static of(client: PoolClient): Plans {
    return Plans.#byClient.getOrInsertComputed(client, () => new Plans(client));
  }

  /** A pooler gives each transaction any session, and makes up the process id that it tells a client at the login. */
  sawProcess(id: unknown): void {
    this.#isOwnSession = id === this.#processId;
  }

  get isOwnSession(): boolean {
    return this.#isOwnSession;
  }

  for(sql: string, parameterTypes: number[]): Plan {
    let kept = this.#kept.get(sql);
    if (!this.#isOwnSession || (!kept && this.#kept.size >= MAX_PLANS)) return unnamed();
    if (!kept) {
      kept = { ...unnamed(), name: this.#prefix + this.#kept.size, types: "", until: 0, uses: 0, mostUses: 0 };
      this.#kept.set(sql, kept);
    }
    const [now, types] = [performance.now(), parameterTypes.join()];
    const isNew = ++kept.uses >= kept.mostUses || now >= kept.until || types !== kept.types;
    if (isNew)
      Object.assign(kept, { types, until: now + KEPT_FOR.ms, mostUses: Math.max(KEPT_FOR.uses, 2 * kept.uses) });
    return { name: kept.name, isNew, description: kept.description };
  }

  /** Has each plan made again at its next use. */
  expire(): void {
    for (const kept of this.#kept.values()) kept.until = 0;
  }
}

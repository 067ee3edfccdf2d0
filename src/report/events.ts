import { messageOf } from "../errors/hookyard-error.js";
import type { Logger } from "./logger.js";

interface Owned {
  tenant: string | null;
  sourceId: number | null;
}

interface AboutDelivery extends Owned {
  deliveryId: string;
  messageId: string;
  subscriptionId: string;
  type: string;
}

interface AboutSubscription extends Owned {
  subscriptionId: string;
  url: string | null;
}

/** What the operator is told, both as library events and as webhooks of these types. */
export interface Notices {
  "hookyard.delivery.failed": AboutDelivery & {
    reason: string;
    attempts: number;
    status: number | null;
    error: string | null;
  };
  "hookyard.subscription.paused": AboutSubscription & { reason: "gone" | "failing" };
  "hookyard.subscription.healthy": AboutSubscription;
}

/** Events of this process only. */
export interface HookyardEvents extends Notices {
  /** A new message has been committed. */
  accepted: Owned & { messageId: string; type: string };
  /** An attempt has been recorded. `state` is the delivery's state after it. */
  attempt: AboutDelivery & {
    number: number;
    at: Date;
    durationMs: number;
    status: number | null;
    errorCode: string | null;
    error: string | null;
    state: "pending" | "delivered" | "failed" | "cancelled";
  };
  /** A request to a source was turned away. */
  rejected: { sourceId: number; reason: string };
}

export type Listener<Name extends keyof HookyardEvents> = (event: HookyardEvents[Name]) => unknown;

/** Unlike `EventEmitter`, it keeps a listener that throws or rejects from breaking the pipeline. */
export class Events {
  readonly #listeners = new Map<string, Set<Listener<never>>>();
  readonly #logger: Logger;

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  /** Returns a function that removes the listener. */
  on<Name extends keyof HookyardEvents>(name: Name, listener: Listener<Name>): () => void {
    const listeners = this.#listeners.getOrInsert(name, new Set()).add(listener);
    return () => void listeners.delete(listener);
  }

  emit<Name extends keyof HookyardEvents>(name: Name, event: HookyardEvents[Name]): void {
    const listeners = this.#listeners.get(name);
    if (!listeners) return;
    const report = (error: unknown): void =>
      this.#logger.error({ event: name, error: messageOf(error) }, "A listener threw");
    for (const listener of listeners) {
      try {
        const result = (listener as Listener<Name>)(event);
        if (result instanceof Promise) result.catch(report);
      } catch (error) {
        report(error);
      }
    }
  }
}

import { toStorable } from "../input/fields.js";
import type { StoredSubscription } from "../store/subjects/subscriptions.js";
import { compileFilter, type Filter, summaryOf } from "./filter.js";
import { Payload } from "./filter-language/payload.js";

export interface Match {
  subscription: StoredSubscription;
  /** The filter could not be evaluated. The delivery is stored as failed, so that this is seen. */
  filterError: string | null;
}

const MAX_CACHED_TYPES = 256;

/** A pattern is a name, or the start of one followed by `*`. */
export function matchesType(pattern: string, type: string): boolean {
  return pattern.endsWith("*") ? type.startsWith(pattern.slice(0, -1)) : pattern === type;
}

/** Decides which of a channel's subscriptions want a message: for emits, received events, the outbox and recovery alike. */
export class Router {
  readonly #subscriptions: StoredSubscription[];
  readonly #byType = new Map<string, Match[]>();
  readonly #filters = new Map<string, Filter>();

  constructor(subscriptions: StoredSubscription[]) {
    this.#subscriptions = subscriptions;
  }

  route(type: string, bytes: Buffer): Match[] {
    const matches = this.#wanting(type);
    if (matches.every(({ subscription }) => subscription.settings.filter === null)) return matches;
    const payload = new Payload(bytes);
    return matches.flatMap((match) => {
      const { filter } = match.subscription.settings;
      if (filter === null) return match;
      try {
        return this.#compiled(filter)(type, payload) ? match : [];
      } catch (error) {
        return { ...match, filterError: toStorable(`The filter failed: ${summaryOf(error)}`, 1200) };
      }
    });
  }

  #wanting(type: string): Match[] {
    let matches = this.#byType.get(type);
    if (!matches) {
      matches = this.#subscriptions
        .filter(({ settings }) => settings.eventTypes?.some((pattern) => matchesType(pattern, type)) ?? true)
        .map((subscription) => ({ subscription, filterError: null }));
      if (this.#byType.size >= MAX_CACHED_TYPES) this.#byType.clear();
      this.#byType.set(type, matches);
    }
    return matches;
  }

  #compiled(expression: string): Filter {
    return this.#filters.getOrInsertComputed(expression, compileFilter);
  }
}

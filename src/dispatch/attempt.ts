import type { Failure } from "../egress/failure.js";
import type { Answer } from "../egress/transport.js";
import { messageOf } from "../errors/hookyard-error.js";
import { toStorable } from "../input/fields.js";
import type { Channel } from "../store/channel.js";
import type { Next, Settlement } from "../store/engine.js";
import type { StoredSubscription } from "../store/subjects/subscriptions.js";
import { SECOND } from "../time/duration.js";
import { nextWait } from "./backoff.js";
import { callHandler, type Handler } from "./handler.js";
import type { Job } from "./job.js";
import { postDelivery } from "./post.js";
import type { Services } from "./services.js";
import type { Verdict } from "./slots.js";
import { Targets } from "./target.js";

export interface Outcome extends Settlement {
  type: string;
  attempts: number;
  subscription: StoredSubscription;
  /** Undefined where the endpoint was not to blame or to thank. */
  verdict: Verdict | undefined;
}

export const GONE = 410;
const MAX_ERROR_LENGTH = 1024;
/** Interruptions that a delivery is forgiven beyond its schedule, before it is taken to be what kills its workers. */
const SPARE_INTERRUPTIONS = 2;
/** How often a delivery that keeps being interrupted is put off by a moment. */
const STAGGER_ODDS = 0.75;
/** Time that must be left on a lease after the timeout, to record the outcome in. */
const RECORDING_TIME: number = 2 * SECOND;

/** What an attempt came to. A handler that succeeded has neither field. */
type Result = Answer | { status?: undefined; failure: Failure | undefined };

function verdictOf({ status, failure }: Result): Verdict | undefined {
  if (failure?.code === "interrupted") return undefined;
  if (failure) return failure.code === "handler" || failure.code === "oauth" ? "refusal" : "outage";
  if (status === undefined || status < 300) return "success";
  return status === 429 || (status >= 502 && status <= 504) ? "outage" : "refusal";
}

function failureOf(result: Result): Failure | undefined {
  if (result.status === undefined || result.status < 300 || result.status >= 400) return result.failure;
  const where = result.location === undefined ? "" : ` It pointed to ${result.location}`;
  return { code: "redirect", message: `Redirects are not followed.${where}` };
}

export function outcomeOf(job: Job, next: Next, attempt?: Outcome["attempt"], verdict?: Verdict): Outcome {
  const { deliveryId, subscriptionId, messageId, orderingKey, lease, claimed, attempts, subscription, content } = job;
  return {
    deliveryId,
    subscriptionId,
    messageId,
    orderingKey,
    lease,
    claimed,
    attempts,
    subscription,
    type: content?.type ?? "",
    next,
    attempt,
    verdict,
  };
}

/** Gives the delivery back untried. */
export function released(job: Job, wait: number = 0): Outcome {
  return outcomeOf(job, { state: "pending", wait, refund: true });
}

/** Makes attempts, the same way for deliveries that were handed over and for those that were claimed. */
export class Attempter {
  /** The functions of this process, by the channel that each listens on. */
  readonly handlers: Map<Channel, Handler> = new Map();
  readonly #services: Services;
  readonly #targets: Targets;

  constructor(services: Services) {
    this.#services = services;
    this.#targets = new Targets(services);
  }

  /** Never rejects. */
  async attempt(job: Job, stopping: AbortSignal): Promise<Outcome> {
    const { clock, settings, logger, random } = this.#services;
    const { subscription, content } = job;
    const timeout = subscription.timeout ?? settings.timeout;
    const schedule = subscription.settings.retrySchedule ?? settings.retrySchedule;
    const startedAt = clock.elapsed();
    if (!content) return outcomeOf(job, { state: "cancelled", reason: "erased" });
    if (subscription.state === "revoked") return outcomeOf(job, { state: "cancelled", reason: "revoked" });
    if (job.interruptions > schedule.length + SPARE_INTERRUPTIONS)
      return outcomeOf(job, { state: "failed", reason: "exhausted" });
    // Another worker may take the delivery over as soon as the lease ends.
    if (job.leaseEndsAt - startedAt < timeout + RECORDING_TIME) return released(job);
    if (stopping.aborted || (subscription.state === "paused" && !job.despitePause)) return released(job);
    // Leases that one crash ended are claimed together. Spread out, the others get through before its cause strikes again.
    if (job.interruptions > 1 && random() < STAGGER_ODDS) return released(job, SECOND);

    const at = clock.now();
    let result: Result;
    try {
      if (subscription.url === null) {
        const handler = this.handlers.get(subscription.channel) as Handler;
        result = { failure: await callHandler(this.#services, handler, job, timeout, stopping) };
      } else {
        const target = this.#targets.of(subscription);
        result = await postDelivery(this.#services, target, job.deliveryId, content, timeout);
      }
    } catch (error) {
      // Such as secrets that this process cannot decrypt. That is our fault, and must not use up attempts.
      const fields = { deliveryId: job.deliveryId, subscriptionId: subscription.id, error: messageOf(error) };
      logger.error(fields, "A delivery cannot be sent, and will be tried again");
      return released(job, 10 * SECOND);
    }

    const verdict = verdictOf(result);
    const failure = failureOf(result);
    const attempt: Outcome["attempt"] = {
      number: job.attempts,
      at,
      duration: Math.round(clock.elapsed() - startedAt),
      status: result.status ?? null,
      response: result.status !== undefined && result.body.length > 0 ? result.body : null,
      errorCode: failure?.code ?? null,
      error: failure ? toStorable(failure.message, MAX_ERROR_LENGTH) : null,
    };
    return outcomeOf(job, this.#next(result, verdict, job.attempts, schedule), attempt, verdict);
  }

  #next(result: Result, verdict: Verdict | undefined, attempt: number, schedule: number[]): Next {
    if (verdict === "success") return { state: "delivered" };
    // A 410 pauses the subscription, and this delivery waits for the resume like the rest.
    if (verdict === undefined || result.status === GONE) return { state: "pending", wait: 0, refund: false };
    const { clock, random } = this.#services;
    const retryAfter = result.status === undefined ? undefined : result.retryAfter;
    const wait = nextWait({ schedule, attempt, retryAfter, now: clock.now(), random: random() });
    return wait === undefined ? { state: "failed", reason: "exhausted" } : { state: "pending", wait, refund: false };
  }
}

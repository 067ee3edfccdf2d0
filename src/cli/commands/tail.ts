import { type Command, Option } from "commander";
import { hasCode } from "../../errors/hookyard-error.js";
import { limits } from "../../input/limits.js";
import type { Delivery } from "../../outbound/deliveries/delivery.js";
import { SECOND } from "../../time/duration.js";
import { withExamples } from "../arguments.js";
import { resultOf, stateOf } from "../output/delivery.js";
import { logLine } from "../output/layout.js";
import { note, report } from "../output/terminal.js";
import { addRemoteOptions, type Connection, connected, type RemoteOptions } from "../remote/connect.js";
import { addDeliveryFilters, type DeliveryFilters, deliveryQueryOf } from "../remote/delivery-filters.js";
import { eventFeed } from "../remote/event-feed.js";
import { Follower } from "../remote/follower.js";
import { poll } from "../remote/polling.js";
import { untilStopped } from "../signals.js";

interface Options extends RemoteOptions, DeliveryFilters {
  events?: string;
}

const MAX_WATCHED = 10_000;
const CHECKS_PER_ROUND = 50;
/** A delivery that is not due can still be cancelled, hastened or resumed. */
const CHECK_EVERY: number = 5 * SECOND;

async function tailEvents(connection: Connection, options: Options, signal: AbortSignal): Promise<void> {
  const source = await connection.client.getSource(options.events as string);
  const feed = eventFeed(connection, source.id, signal);
  const follower = await Follower.start(feed);
  note(`Following the events of ${source.name}. Ctrl-C stops.`);
  await poll(signal, async () => {
    for await (const event of follower.unseen()) {
      follower.see(event);
      report(options, event, [logLine(event.receivedAt, `event ${event.id}`, event.eventType, event.eventId)]);
    }
  });
}

function lineOf(delivery: Delivery): string {
  const { id, type, tenant, attempts, settledAt, createdAt } = delivery;
  const last = attempts.at(-1);
  const attempt = last && `attempt ${last.number}: ${resultOf(last)} in ${last.durationMs} ms`;
  return logLine(settledAt ?? last?.at ?? createdAt, id, type, tenant, attempt, stateOf(delivery));
}

async function tailDeliveries({ client, now }: Connection, options: Options, signal: AbortSignal): Promise<void> {
  const query = { ...(await deliveryQueryOf(client, options)), signal };
  /** Pending deliveries as they were last seen, the longest unchecked first. */
  const watched = new Map<string, { delivery: Delivery; checkedAt: number }>();

  function watch(delivery: Delivery): void {
    watched.delete(delivery.id);
    if (delivery.state === "pending" && watched.size < MAX_WATCHED)
      watched.set(delivery.id, { delivery, checkedAt: now() });
  }

  function observe(delivery: Delivery): void {
    const before = watched.get(delivery.id)?.delivery;
    // One that is about to be attempted gets its line when the outcome is known.
    const isWaiting = delivery.waitingFor !== "attempt" && !isDue(delivery);
    const hasNews = delivery.state !== "pending" || delivery.attempts.length > (before?.attempts.length ?? 0);
    if (hasNews || (!before && isWaiting)) report(options, delivery, [lineOf(delivery)]);
    watch(delivery);
  }

  function isDue({ waitingFor, nextAttemptAt }: Delivery): boolean {
    return waitingFor === "attempt" || (nextAttemptAt !== null && nextAttemptAt.getTime() <= now() + SECOND);
  }

  const pending = await client.listDeliveries({ ...query, state: "pending", limit: limits.page });
  pending.deliveries.forEach(watch);
  const follower = await Follower.start<Delivery>({
    async page(place) {
      const { deliveries, nextCursor } = await client.listDeliveries({ ...query, ...place });
      return { items: deliveries, nextCursor };
    },
    idOf: ({ id }) => id,
    timeOf: ({ createdAt }) => createdAt.getTime(),
    now,
  });
  note("Following deliveries. Ctrl-C stops.");
  await poll(signal, async () => {
    const checks = [...watched.values()].filter((each) => isDue(each.delivery) || now() - each.checkedAt > CHECK_EVERY);
    for (const { delivery } of checks.slice(0, CHECKS_PER_ROUND))
      await client.getDelivery(delivery.id, { signal }).then(observe, (error: unknown) => {
        if (!hasCode(error, "not_found")) throw error;
        watched.delete(delivery.id);
      });
    for await (const delivery of follower.unseen()) {
      follower.see(delivery);
      observe(delivery);
    }
  });
}

export function addTail(program: Command): void {
  const events = new Option("--events <source>", "Follow a source's incoming events instead");
  const command = addDeliveryFilters(program.command("tail"))
    .description("Print deliveries as they are attempted and end. With --json, one object a line")
    .addOption(events.conflicts(["tenant", "source", "subscription", "type"]));
  withExamples(addRemoteOptions(command), "hookyard tail --tenant acme", "hookyard tail --events stripe").action(
    (options: Options) =>
      connected(options, (connection) =>
        (options.events === undefined ? tailDeliveries : tailEvents)(connection, options, untilStopped()),
      ),
  );
}

import { ALL, CHANNEL, newStore } from "./fixture.js";

export const LEASE_MS = 1000;

/** One commit's deliveries, as the worker that they were handed to knows them. */
export async function handOver(count: number) {
  const fixture = await newStore();
  const subscriptionId = await fixture.subscribe();
  // A process's first commit leaves nothing packed.
  await fixture.accept({});
  const messages = Array.from({ length: count }, () => fixture.message());
  const deliveries = messages.map(({ id }) => fixture.delivery(id, subscriptionId, { leaseFor: LEASE_MS }));
  await fixture.accept({ messages, deliveries });
  const leased = deliveries.map(({ id, messageId }) => {
    return {
      deliveryId: id,
      messageId,
      subscriptionId,
      attempts: 1,
      interruptions: 0,
      orderingKey: null,
      lease: "handed",
    };
  });
  const states = async () =>
    (await fixture.store.deliveries.list(CHANNEL, {}, ALL)).reverse().map(({ state, status }) => status ?? state);
  return { ...fixture, subscriptionId, deliveries, leased, states };
}

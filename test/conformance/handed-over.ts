import { ALL, CHANNEL, newStore } from "./fixture.js";

export const LEASE_MS = 1000;

/** One commit's deliveries, as the worker that they were handed to knows them. */
export async function handOver(count: number) {
  const fixture = await newStore();
  const subscriptionId = await fixture.subscribe();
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
  const { q } = fixture;
  const packs = async () => (await q.connection.read({ sql: `SELECT 1 FROM ${q.dialect.ddl.table("packs")}` })).length;
  const unpack = () => q.write(...q.dialect.packs.unpackHolding(subscriptionId));
  return { ...fixture, packs, unpack, subscriptionId, deliveries, leased, states };
}

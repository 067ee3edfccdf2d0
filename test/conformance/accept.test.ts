import * as fc from "fast-check";
import { expect, test } from "vitest";
import { newId } from "../../src/time/ids.js";
import { ALL, CHANNEL, newStore } from "./fixture.js";

test("every byte and character comes back as it was given", async () => {
  const { store, accept, message } = await newStore();
  const texts = ["NULL", "", ' {"a",\\b} ', "é🎉\n'$1?"];
  const contents = [
    Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)),
    Buffer.alloc(0),
    Buffer.alloc(1 << 20, "ab"),
  ];
  const messages = texts.map((text, index) => message({ actor: text, headers: text, bytes: contents[index % 3] }));
  await accept({ messages });
  for (const { id, actor, headers, bytes } of messages) {
    expect(await store.messages.find(CHANNEL, id)).toMatchObject({ actor, size: bytes.length });
    const [content] = await store.messages.contents([id]);
    expect([content.headers, content.bytes.equals(bytes)]).toEqual([headers, true]);
  }
});

test("a commit is all or nothing", async () => {
  const { store, accept, message, delivery } = await newStore();
  const one = message();
  const twice = delivery(one.id, "sub_a");
  await expect(accept({ messages: [one], deliveries: [twice, twice] })).rejects.toThrow(/unique/i);
  expect(await store.messages.list("everywhere", {}, ALL)).toEqual([]);
});

test("a commit that was routed by an old version is refused", async () => {
  const { store, accept, message, subscribe } = await newStore();
  const versions = new Map([
    [CHANNEL, ""],
    ['tenant:"é]', ""],
  ] as const);
  expect(await accept({ versions, messages: [message()] })).toMatchObject({ outcome: "committed" });
  await subscribe();
  await subscribe({ channel: 'tenant:"é]' });
  expect(await accept({ versions, messages: [message()] })).toEqual({
    outcome: "stale",
    channels: [...versions.keys()],
  });
  expect(await store.messages.list("everywhere", {}, ALL)).toHaveLength(1);
});

const duplicates = {
  "idempotency key": (key: string) => ({ idempotency: { key, digest: "same" } }),
  "event id": (eventId: string) => ({ event: { sourceId: 1, eventId } }),
};

test.each(Object.entries(duplicates))(
  "one %s is stored once, within a commit and among racing replicas",
  async (_, keyed) => {
    const { store, replica, message, delivery } = await newStore();
    const keys = Array.from({ length: 40 }, (_, index) => `key ${index}`);
    const results = await Promise.all(
      [0, 1, 2, 3].map(async (index) => {
        const messages = [...(index % 2 ? keys.toReversed() : keys), keys[0]].map((key) => message(keyed(key)));
        const { holders } = await replica().accept({
          messages,
          deliveries: messages.map(({ id }) => delivery(id, "sub_a")),
        });
        return messages.map(({ id }) => holders.get(id)?.messageId ?? id);
      }),
    );
    const stored = (await store.messages.list("everywhere", {}, ALL)).map(({ id }) => id);
    expect(stored).toHaveLength(40);
    expect(await store.deliveries.list("everywhere", { state: "pending" }, ALL)).toHaveLength(40);
    for (const answers of results) expect(new Set(answers)).toEqual(new Set(stored));
  },
);

test("a key with other content is a conflict, and another channel's key is none", async () => {
  const { store, accept, message } = await newStore();
  await accept({ messages: [message({ idempotency: { key: "k", digest: "a" } })] });
  const other = message({ idempotency: { key: "k", digest: "b" } });
  expect(await accept({ messages: [message(), other] })).toEqual({ outcome: "conflict", messageId: other.id });
  await accept({ messages: [{ ...other, channel: "tenant:other" }] });
  expect(await store.messages.find("tenant:other", other.id)).toBeDefined();
});

test("a key stays taken until it is erased, whichever replica stores, indexes or erases it", async () => {
  const { replica, message } = await newStore();
  const replicas = [replica(), replica()];
  const step = fc.record({
    by: fc.constantFrom(...replicas),
    action: fc.constantFrom("emit", "emit", "emit", "emit", "refused", "index", "erase", "restart"),
    keys: fc.array(fc.nat(30).map(String), { minLength: 1, maxLength: 3 }),
  });
  const holders = new Map<string, string>();
  for (const { by, action, keys } of await fc.sample(step, { seed: 1, numRuns: 250 })) {
    const { purge } = by.store;
    const messages = keys.map((key) => message({ idempotency: { key, digest: "same" } }));
    if (action === "restart") await by.store.close();
    if (action === "index") await purge.channelKeys("tenant:nobody");
    if (action === "refused")
      await expect(by.accept({ messages, after: [{ sql: "SELECT 1 AS one", guard: "never" }] })).rejects.toThrow(
        "never",
      );
    if (action === "erase") {
      await purge.channelMessages(CHANNEL, "z");
      await purge.channelKeys(CHANNEL);
      holders.clear();
    }
    if (action !== "emit") continue;
    const result = await by.accept({ messages });
    for (const [index, { id }] of messages.entries()) {
      if (!holders.has(keys[index])) holders.set(keys[index], id);
      expect(result.holders.get(id)?.messageId ?? id).toBe(holders.get(keys[index]));
    }
  }
});

// On SQLite these two keys have one mark, and these two channels one range of marks.
const LOOKALIKES = ["tenant:t16", "tenant:t6410"].flatMap((channel) =>
  ["order-123167", "order-442025"].map((key) => ({ channel, idempotency: { key, digest: "same" } })),
);

test.each([false, true])("keys and channels with alike hashes are told apart; indexed: %s", async (indexed) => {
  const { store, accept, message } = await newStore();
  const holderOf = async (parts) => {
    const sent = message(parts);
    const { holders } = await accept({ messages: [sent] });
    if (indexed) await store.purge.channelKeys("tenant:nobody");
    return holders.get(sent.id)?.messageId ?? sent.id;
  };
  const holders = async () => {
    const ids = [];
    for (const parts of LOOKALIKES) ids.push(await holderOf(parts));
    return ids;
  };
  const first = await holders();
  expect(new Set(first).size).toBe(4);
  expect(await holders()).toEqual(first);
  for (const channel of ["tenant:t16", "tenant:t6410"]) await store.purge.channelMessages(channel, "z");
  await store.purge.channelKeys("tenant:t16");
  expect((await holders()).map((id) => first.includes(id))).toEqual([false, false, true, true]);
});

test("old keys are purged past those that keep their message, or that a wrong clock dated ahead", async () => {
  const { store, accept, message, time, q } = await newStore();
  const keyed = (channel: string, at: number, count: number) =>
    Array.from({ length: count }, (_, index) =>
      message({ id: newId("msg", at), channel, idempotency: { key: `${at} ${index}`, digest: "same" } }),
    );
  const [old, young] = [time.now - 2000, time.now - 10];
  await accept({ messages: keyed("tenant:gone", time.now + 1e10, 600) });
  await accept({ messages: keyed("tenant:kept", old, 600) });
  await accept({ messages: [...keyed("tenant:gone", old, 700), ...keyed("tenant:gone", young, 3)] });
  while (await store.purge.channelMessages("tenant:gone", "z"));
  while (await store.purge.dedupKeys(time.now - 1000));
  const count = async (table: string) =>
    (await q.connection.read({ sql: `SELECT count(*) AS n FROM ${q.dialect.ddl.table(table)}` }))[0].n;
  expect(await count("idempotency_keys")).toBe(1203);
  if (q.dialect.file) expect(await count("key_marks")).toBe(1203);
});

test.each([1, 63, 64, 65, 191])(
  "a commit of %i messages stores each with its own bytes and delivery",
  async (count) => {
    const { store, accept, message, delivery, subscribe, claim } = await newStore();
    const subscriptionId = await subscribe();
    const messages = Array.from({ length: count }, (_, index) => message({ bytes: Buffer.from("x".repeat(index)) }));
    await accept({ messages, deliveries: messages.map(({ id }) => delivery(id, subscriptionId)) });
    const ids = messages.map(({ id }) => id);
    expect((await claim(subscriptionId, 200)).map(({ messageId }) => messageId)).toEqual(ids);
    const stored = new Map((await store.messages.contents(ids)).map(({ id, bytes }) => [id, bytes]));
    expect(stored).toEqual(new Map(messages.map(({ id, bytes }) => [id, bytes])));
  },
);

test("events are numbered as they came, and those without an id are never duplicates", async () => {
  const { accept, message } = await newStore();
  const messages = ["z", null, "a", null].map((eventId) => message({ event: { sourceId: 1, eventId } }));
  const { holders } = await accept({ messages });
  expect(messages.map(({ id }) => holders.get(id))).toMatchObject(
    messages.map(({ id }, index) => ({ messageId: id, serial: index + 1 })),
  );
});

test("pages give each row once, newest first", async () => {
  const { store, enqueue, subscribe } = await newStore();
  const subscriptionId = await subscribe();
  const ids = await enqueue(subscriptionId, 25);
  for (const filter of [{}, { subscriptionId }, { state: "pending" as const }, { type: "invoice.paid" }]) {
    const seen = [];
    for (let page = 0; page < 5; page++)
      seen.push(
        ...(await store.deliveries.list(CHANNEL, filter, { before: seen.at(-1), limit: 7 })).map(({ id }) => id),
      );
    expect(seen).toEqual(ids.toReversed());
  }
  expect(await store.deliveries.list("tenant:other", {}, ALL)).toEqual([]);
});

import { expect, test } from "vitest";
import { storeFor } from "../../src/core/open-store.js";
import { systemClock } from "../../src/time/clock.js";
import { newDatabase } from "../support/database.js";
import { newHooks } from "../support/hooks.js";
import { startReceiver } from "../support/receiver.js";

/** Hooks that keep two commits under way, the first of which reaches the database only after the gate is opened. */
async function withFirstCommitHeld() {
  const real = storeFor(await newDatabase(), { clock: systemClock, migrate: true });
  const gate: { reached?: Promise<void>; open?(): void } = {};
  let hold: (() => Promise<void>) | undefined;
  const accept = async (acceptance) => {
    const waiting = hold?.();
    hold = undefined;
    await waiting;
    return real.accept(acceptance);
  };
  const { hooks } = await newHooks({ database: undefined, store: { ...real, accept, acceptsAtOnce: () => 2 } });
  gate.reached = new Promise((reach) => {
    hold = () =>
      new Promise((open) => {
        gate.open = open;
        reach();
      });
  });
  return { hooks, gate };
}

/** Enough messages to be worth a commit beside the first. */
const CROWD = Array.from({ length: 40 }, (_, index) => index + 2);

test("a crowd goes past a commit that is slow, and a stop waits for it", async () => {
  const { hooks, gate } = await withFirstCommitHeld();
  const slow = hooks.emit("invoice.paid", { n: 1 });
  await gate.reached;
  await Promise.all(CROWD.map((n) => hooks.emit("invoice.paid", { n })));
  const ended: string[] = [];
  const both = Promise.all([slow.then(() => ended.push("emit")), hooks.stop().then(() => ended.push("stop"))]);
  expect((await hooks.listMessages()).count).toBe(CROWD.length);
  gate.open();
  await both;
  expect(ended).toEqual(["emit", "stop"]);
});

test("a message does not overtake one with its ordering key whose commit is slow", async () => {
  const { hooks, gate } = await withFirstCommitHeld();
  const { url, received } = await startReceiver();
  await hooks.subscribe({ url, ordered: true });
  const first = hooks.emit("invoice.paid", { n: 1 }, { orderingKey: "k" });
  await gate.reached;
  const rest = CROWD.map((n) => hooks.emit("invoice.paid", { n }, { orderingKey: "k" }));
  // More trips to the database than their commit would have needed.
  for (let trip = 0; trip < 10; trip++) expect((await hooks.listMessages()).count).toBe(0);
  gate.open();
  await Promise.all([first, ...rest]);
  await hooks.drain();
  expect(received.items.map(({ body }) => JSON.parse(body.toString()).n)).toEqual([1, ...CROWD]);
});

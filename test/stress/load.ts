import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { verifyStandard } from "../../src/signing/index.js";
import type { apiOf } from "../support/hooks.js";
import { startReceiver } from "../support/receiver.js";
import { Log } from "../support/signals.js";

type Api = ReturnType<typeof apiOf>;

/** Enough retries that no fault uses them up, and a timeout that keeps leases short. */
export const SETTINGS = { HOOKYARD_TIMEOUT: "2s", HOOKYARD_RETRY_SCHEDULE: Array(20).fill("1s").join() };

const SOURCE_SECRET = "the provider's secret";
const PRODUCERS = 8;
const MAX_REQUESTS = 1_000_000;
/** The status of a request that got no answer. */
export const NO_ANSWER = 0;

/** An event type, a source, and a way to post either kind of message. */
export async function setUpPosting(api: Api) {
  await api("POST", "/event-types", { name: "invoice.paid" });
  const source = (await api("POST", "/sources", { name: "Shop", secret: SOURCE_SECRET })).json;
  const post = (to: Api, serial: number) => {
    const body = `{"event_id": ${serial}, "event_type": "t", "note": "${"é".repeat(200)}"}`;
    const signature = `sha256=${createHmac("sha256", SOURCE_SECRET).update(body).digest("hex")}`;
    const answer =
      serial % 2 === 0
        ? to("POST", "/messages", `{"type":"invoice.paid","payload":${body}}`, { "idempotency-key": `${serial}` })
        : to("POST", `/sources/${source.id}/receive`, body, { "x-webhook-signature": signature });
    return { body, answer };
  };
  return { sourceId: source.id, post };
}

/** Producers that emit and post events to the servers in `apis`, each repeating a request until it is acknowledged. */
export async function startLoad(apis: () => Api[]) {
  const first = apis()[0] as Api;
  const { sourceId, post } = await setUpPosting(first);
  const arrived = new Map<string, string[]>();
  const { url, received } = await startReceiver(async ({ body, headers }) => {
    arrived.set(body.toString(), [...(arrived.get(body.toString()) ?? []), headers["x-webhook-id"] as string]);
    // So that there are always attempts in flight for a fault to strike.
    await sleep(20);
    return 200;
  });
  const secrets: string[] = [];
  for (const more of [{}, { source_id: sourceId }])
    secrets.push((await first("POST", "/subscriptions", { url, ...more })).json.secret);

  const statuses = new Log<number>();
  const acknowledged = new Set<string>();
  let [serials, running] = [0, true];
  onTestFinished(() => {
    running = false;
  });
  const produce = async () => {
    for (let serial = serials++; running && statuses.items.length < MAX_REQUESTS;) {
      const live = apis();
      const { body, answer } = post(live[Math.floor(Math.random() * live.length)] as Api, serial);
      const { status } = await answer.catch(() => ({ status: NO_ANSWER }));
      if (status >= 200 && status < 300) {
        acknowledged.add(body);
        serial = serials++;
      } else await sleep(20);
      statuses.push(status);
    }
  };
  const producers = Array.from({ length: PRODUCERS }, produce);

  return {
    statuses,
    acknowledged,
    /** Resolves after `count` more acknowledgements. */
    async progress(count: number) {
      const target = acknowledged.size + count;
      await statuses.until(() => acknowledged.size >= target);
    },
    /** Stops producing, waits for the queue to empty, and checks the producers' log against the receiver's. */
    async finish() {
      running = false;
      await Promise.all(producers);
      const api = apis()[0] as Api;
      const inState = async (state: string) => (await api("GET", `/deliveries?state=${state}`)).json.deliveries;
      await expect.poll(() => inState("pending"), { timeout: 120_000, interval: 500 }).toEqual([]);
      expect(await inState("failed")).toEqual([]);
      expect(statuses.items.filter((status) => ![200, 201, 202, 503, NO_ANSWER].includes(status))).toEqual([]);
      expect(
        [...acknowledged].filter((body) => !arrived.has(body)),
        "acknowledged, and never sent",
      ).toEqual([]);
      for (const { request } of received.items) await verifyStandard(request(), secrets, { tolerance: "30d" });

      const repeated = [...arrived.values()].filter((ids) => ids.length > 1);
      for (const ids of repeated) {
        expect(new Set(ids).size, "deliveries of one message").toBe(1);
        const { attempts } = (await api("GET", `/deliveries/${ids[0]}`)).json;
        expect(attempts.length, "attempts on record for these requests").toBeGreaterThanOrEqual(ids.length);
      }
      const refused = statuses.items.filter((status) => status === 503).length;
      return { acknowledged: acknowledged.size, refused, duplicates: received.items.length - arrived.size };
    },
  };
}

import { setTimeout as sleep } from "node:timers/promises";
import { PgBoss } from "pg-boss";
import { deliver } from "./deliver.js";

/** Its own fetch loops, since `work` waits at least half a second after a batch that is not full. */
export async function startWorker({ database, receiver, loops, batchSize }, onRecorded) {
  const boss = await new PgBoss({ connectionString: database, max: loops, supervise: false, schedule: false }).start();
  let running = true;
  const loop = async () => {
    while (running) {
      const jobs = await boss.fetch("webhooks", { batchSize });
      if (jobs.length === 0) {
        await sleep(10);
        continue;
      }
      await Promise.all(jobs.map(({ id, data }) => deliver({ receiver, id, ...data })));
      await boss.complete(
        "webhooks",
        jobs.map(({ id }) => id),
      );
      onRecorded(jobs.length);
    }
  };
  const ended = Promise.all(Array.from({ length: loops }, loop));
  return async () => {
    running = false;
    await ended;
    await boss.stop({ graceful: false });
  };
}

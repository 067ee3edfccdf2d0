import { PgBoss } from "pg-boss";
import { onJobQueue } from "./job-queue.js";

export async function open(options) {
  const boss = await new PgBoss({
    connectionString: options.database,
    max: options.poolSize,
    supervise: false,
    schedule: false,
  }).start();
  await boss.createQueue("webhooks", { retryLimit: 8, retryBackoff: true });
  const add = ([{ id, data }]) => boss.send("webhooks", data, { id });
  return onJobQueue(
    { add, workerModule: import.meta.resolve("./pg-boss-worker.js"), close: () => boss.stop({ graceful: false }) },
    options,
  );
}

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { systemClock } from "../../src/time/clock.js";
import { newHooks } from "../support/hooks.js";
import { startReceiver } from "../support/receiver.js";
import { withKysely } from "../transaction/libraries.js";
import { onPostgres, openFile, sqlOn } from "../transaction/sql.js";

/** Every row of every table of ours, as text, but for the zeros that stand where SQLite's payloads were. */
async function dump(database: string) {
  const { query } = sqlOn(database);
  const tables = await query(
    onPostgres
      ? "select 'hookyard.' || tablename as name from pg_tables where schemaname = 'hookyard'"
      : "select name from sqlite_schema where type = 'table' and name like 'hookyard%'",
  );
  const lines: string[] = [];
  for (const { name } of tables) {
    for (const { listed: _, ...row } of await query(`select * from ${name}`)) {
      const isBlank = String(row.id).startsWith("del_") && ![...row.bytes, ...row.type].some(Boolean);
      if (!isBlank) lines.push(`${name.slice("hookyard_".length)} ${Object.values(row).join(" ")}`);
    }
  }
  return lines.sort();
}

/** Read by another process: closing a descriptor here would drop this one's locks on the file. */
function onDisk(database: string) {
  const files = [database, `${database}-wal`].filter(existsSync);
  return execFileSync("cat", files, { maxBuffer: 2 ** 30, encoding: "latin1" });
}

describe("erasing a payload", () => {
  test("cancels what is pending, keeps the log, and leaves nothing to send", async () => {
    const { hooks, database, api } = await newHooks();
    const { url, received } = await startReceiver(({ url }) => (url.endsWith("down") ? 500 : 200));
    await hooks.subscribe({ url });
    await hooks.subscribe({ url: `${url}/down` });
    const { id } = await hooks.emit("invoice.paid", "private");
    const kept = await hooks.emit("invoice.paid", "kept", { tenant: "other" });
    await hooks.drain();

    await hooks.erasePayload(id, { actor: "privacy" });
    expect((await api("DELETE", `/messages/${id}/payload`)).status).toBe(204);
    const { deliveries } = await hooks.listDeliveries();
    expect(deliveries.map(({ state, reason, attempts }) => [state, reason, attempts.length]).sort()).toEqual([
      ["cancelled", "erased", 1],
      ["delivered", null, 1],
    ]);
    expect(await hooks.getMessage(id)).toMatchObject({ erased: true });
    await expect(hooks.getPayload(id)).rejects.toMatchObject({ code: "payload_erased" });
    await expect(hooks.retry(deliveries[0].id)).rejects.toMatchObject({ code: "payload_erased" });
    expect((await hooks.listAudit({ subject: id })).audit).toMatchObject([{ actor: "privacy" }]);
    expect(String(await hooks.getPayload(kept.id))).toBe('"kept"');
    expect((await dump(database)).join()).not.toContain("private");
    expect(received.items).toHaveLength(2);
  });

  test("reaches a message that is still in the outbox", async () => {
    const { hooks, database } = await newHooks();
    const { url, received } = await startReceiver();
    await hooks.subscribe({ url });
    const { id } = await withKysely(database)(({ transaction }) =>
      hooks.emit("invoice.paid", "private", { transaction }),
    );
    await hooks.erasePayload(id);
    await hooks.drain();
    expect(received.items).toEqual([]);
    expect((await dump(database)).join()).not.toContain("private");
  });
});

describe("erasing a tenant", () => {
  /** The counts over all tenants name none, and stay. */
  const isNoTotal = (line: string) => !/^(rollups everywhere|keys_moved) /.test(line);

  test("leaves one audit line of it, and every other row as it was", async () => {
    const { hooks, database } = await newHooks();
    const { url } = await startReceiver(({ body }) => (String(body).includes("fail") ? 500 : 200));
    // Its ids are from a minute ahead.
    const ahead = await newHooks({ database, clock: { ...systemClock, now: () => Date.now() + 60_000 } });
    const fill = async (tenant: string) => {
      const { subscription } = await hooks.subscribe({ url, tenant, actor: "someone" });
      await hooks.createApiKey({ name: "key", access: "emit", tenant });
      await hooks.emit("invoice.paid", "fine", { tenant, idempotencyKey: "k" });
      await hooks.emit("invoice.paid", "fail", { tenant, orderingKey: "o" });
      await hooks.ping(subscription.id);
      await hooks.createPortalLink({ tenant });
      await hooks.recover(subscription.id, { since: new Date(Date.now() - 60_000) });
      await hooks.drain();
      const later = { tenant, deliverAt: "2100-01-01T00:00:00Z" };
      await hooks.emitBatch(Array.from({ length: 600 }, (_, payload) => ({ type: "user.created", payload, ...later })));
      await ahead.hooks.emit("user.created", 1, later);
    };
    await fill("acme2");
    // A stop writes the charts' counts.
    await Promise.all([hooks.stop(), ahead.hooks.stop()]);
    const before = (await dump(database)).filter(isNoTotal);
    await fill("acme");
    await withKysely(database)(({ transaction }) => hooks.emit("invoice.paid", 1, { tenant: "acme", transaction }));

    expect(await hooks.eraseTenant("acme")).toEqual({ messages: 604 });
    const after = (await dump(database)).filter(isNoTotal);
    expect(after.filter((line) => !before.includes(line))).toEqual([
      expect.stringMatching(/^audit .* tenant.erased acme/),
    ]);
    expect(before.filter((line) => !after.includes(line))).toEqual([]);
    expect(await hooks.eraseTenant("acme")).toEqual({ messages: 0 });
  });

  test("stops another process from sending to it, and lets the name be used afresh", async () => {
    const { hooks, database } = await newHooks();
    const other = await newHooks({ database });
    const { url, received } = await startReceiver();
    await hooks.subscribe({ url, tenant: "acme" });
    await other.hooks.emit("invoice.paid", 1, { tenant: "acme", idempotencyKey: "k" });
    await hooks.eraseTenant("acme");
    const again = await other.hooks.emit("invoice.paid", 2, { tenant: "acme", idempotencyKey: "k" });
    await other.hooks.drain();
    expect([again.duplicate, received.items, (await hooks.listDeliveries()).count]).toEqual([false, [], 0]);
  });

  test("during an attempt leaves no record of the answer", async () => {
    const { hooks, database } = await newHooks();
    const { url } = await startReceiver(async () => {
      await hooks.eraseTenant("acme");
      return 500;
    });
    await hooks.subscribe({ url, tenant: "acme" });
    await hooks.emit("invoice.paid", 1, { tenant: "acme" });
    await hooks.drain();
    expect((await dump(database)).filter((line) => isNoTotal(line) && !/^(migrations|meta) /.test(line))).toEqual([
      expect.stringContaining("tenant.erased"),
    ]);
  });
});

describe.skipIf(onPostgres)("on SQLite, erased bytes", () => {
  test("are gone from the file and its log while it is still open", async () => {
    const { hooks, database } = await newHooks();
    const transact = withKysely(database);
    const ids: string[] = [];
    for (let n = 0; n < 120; n++) {
      const payload = `<private ${n}>`.repeat([1, 30, 200, 2000][n % 4]);
      const options = { tenant: n % 3 === 0 ? "acme" : "other" };
      const emitting =
        n % 5 < 2
          ? hooks.emit("invoice.paid", payload, options)
          : transact(({ transaction }) => hooks.emit("invoice.paid", payload, { ...options, transaction }));
      ids.push((await emitting).id);
    }
    const found = () =>
      [...new Set(onDisk(database).match(/(?<=<private )\d+(?=>)/g))].map(Number).sort((a, b) => a - b);
    const all = [...ids.keys()];
    expect(found()).toEqual(all);
    for (const n of all) if (n % 3 === 1) await hooks.erasePayload(ids[n]);
    expect(found()).toEqual(all.filter((n) => n % 3 !== 1));
    await hooks.eraseTenant("acme");
    expect(found()).toEqual(all.filter((n) => n % 3 === 2));
  });

  test("leave no copy where the erasing of their neighbours might have moved them", async () => {
    const { hooks, database } = await newHooks();
    for (let from = 0; from < 3000; from += 1000) {
      const items = Array.from({ length: 1000 }, (_, index) => {
        const hash = createHash("sha256")
          .update(String(from + index))
          .digest();
        const tenant = `t${hash[0] % 5}`;
        return { type: "invoice.paid", tenant, payload: `<private ${tenant}>`.repeat(1 + (hash[1] / 255) ** 3 * 200) };
      });
      await hooks.emitBatch(items);
    }
    for (const tenant of ["t0", "t1", "t2", "t3"]) await hooks.eraseTenant(tenant);
    expect([...new Set(onDisk(database).match(/<private t\d>/g))]).toEqual(["<private t4>"]);
  });

  test("that a reader keeps in the log are reported, and go with the next call", async () => {
    const { hooks, database } = await newHooks();
    const { id } = await hooks.emit("invoice.paid", "private");
    const reader = openFile(database).exec("begin; select * from hookyard_payloads");
    await expect(hooks.erasePayload(id)).rejects.toMatchObject({ code: "store_busy" });
    reader.exec("commit");
    await hooks.erasePayload(id);
    expect(onDisk(database)).not.toContain("private");
  });
});

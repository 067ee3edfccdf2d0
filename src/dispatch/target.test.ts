import { expect, test } from "vitest";
import { Vault } from "../secrets/vault.js";
import { newSecret } from "../signing/keys.js";
import { Targets } from "./target.js";

function bytesIn(value) {
  if (value instanceof Uint8Array) return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(bytesIn) : [];
}

test("a cached target keeps no pool of Buffers alive", () => {
  const vault = new Vault("k".repeat(32));
  const secrets = vault.seal("sub_1", { keys: [{ secret: newSecret() }], headers: { "x-key": "a header's value" } });
  const subscription = { id: "sub_1", version: 1, url: "https://a.test/", timeout: null, settings: {}, secrets };
  const kept = bytesIn(new Targets({ vault }).of(subscription));
  expect(kept).not.toEqual([]);
  expect(kept.map(({ buffer }) => buffer.byteLength)).toEqual(kept.map(({ length }) => length));
});

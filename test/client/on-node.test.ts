import { execFile } from "node:child_process";
import dns from "node:dns";
import { writeFileSync } from "node:fs";
import { createServer as createPlainServer } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "../../src/client/node.js";
import { toNodeListener } from "../../src/http/adapters/node.js";
import { scratchFolder } from "../support/database.js";
import { ADMIN_TOKEN, newHooks } from "../support/hooks.js";
import { listenForTest } from "../support/receiver.js";
import { newCertificate } from "../support/tls.js";

test("on Node the client needs no fetch, checks the certificate, and keeps its connection", async () => {
  const { hooks } = await newHooks();
  const certificate = newCertificate("localhost");
  let connections = 0;
  const server = createServer(certificate, toNodeListener(hooks)).on("secureConnection", () => connections++);
  const options = { url: `https://localhost:${await listenForTest(server)}`, token: ADMIN_TOKEN, retries: 0 };
  const program = `import { createClient } from "hookyard/client";
    delete globalThis.fetch;
    const client = createClient(${JSON.stringify(options)});
    const { id } = await client.emit("invoice.paid", { note: "café 🎉" });
    process.stdout.write(await client.getPayload(id));`;
  const run = (env) =>
    promisify(execFile)(process.execPath, ["--input-type=module", "--eval", program], {
      cwd: import.meta.dirname,
      env,
    });

  const trusted = join(scratchFolder(), "trusted.pem");
  writeFileSync(trusted, certificate.cert);
  expect((await run({ NODE_EXTRA_CA_CERTS: trusted })).stdout).toBe('{"note":"café 🎉"}');
  expect(connections).toBe(1);
  await expect(run({})).rejects.toThrow(/got no answer: self.signed certificate/);
});

test("a call that would take effect twice is repeated if its connection never opened", async () => {
  const { hooks } = await newHooks();
  const port = await listenForTest(createPlainServer(toNodeListener(hooks)));
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const lookup = vi
    .spyOn(dns, "lookup")
    .mockImplementation((_, __, answer) => answer(null, [{ address: "127.0.0.1", family: 4 }]));
  onTestFinished(() => {
    lookup.mockRestore();
    vi.useRealTimers();
  });
  lookup.mockImplementationOnce(() =>
    setImmediate(() => {
      vi.advanceTimersByTime(10_000);
      vi.useRealTimers();
    }),
  );
  await createClient({ url: `http://hookyard.test:${port}`, token: ADMIN_TOKEN }).createEventType({
    name: "order.sent",
  });
  expect(lookup).toHaveBeenCalledTimes(2);
});

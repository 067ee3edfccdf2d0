import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compileFilter, summaryOf } from "../../src/accept/filter.js";
import { Payload } from "../../src/accept/filter-language/payload.js";

const run = (expression: string, json: string) =>
  compileFilter(expression)("invoice.paid", new Payload(Buffer.from(json)));

const INVOICE = `{
  "amount": 550, "price": 19.5, "n": 2, "zero": 0, "paid": true, "note": null, "total": "250.00", "code": "100",
  "id": 9007199254740993, "debt": -9007199254740993, "huge": 1e400, "text": "a \\" 12345678901234567890",
  "currency": " EUR ", "emoji": "é🎉", "created": 1800000000, "at": "2027-01-02T10:00:00+01:00", "empty": "",
  "customer": { "email": "a@example.com", "constructor": "Ferrari", "__proto__": { "id": 9007199254740995 } },
  "tags": ["vip", 7, null], "grid": [[1, 2], [3]], "a-b": 1,
  "orders": [{ "items": [{ "sku": "a", "qty": 1 }] }, { "gift": true, "items": [{ "sku": "b", "qty": 3 }] }]
}`;

describe("a filter", () => {
  test.each([
    "payload.amount > 100",
    "payload.amount == 550 && payload.amount == 550.0 && 550 == payload.amount",
    "payload.n in [1, 2] && payload.n in [1.5, 2] && !(payload.n in [])",
    "payload.amount * 2 == 1100",
    "payload.amount / 100 == 5.5",
    "payload.amount / 100 * 1.5 > 8",
    "payload.price * payload.n + 1 == 40",
    "payload.amount % 100 == 50",
    "-payload.amount < 0 && payload.amount - 0.5 == 549.5",
    "7 / 2 == 3 && size(payload.tags) * 1.5 == 4.5",
    "payload.id == 9007199254740993 && payload.id != 9007199254740992 && payload.id > 9007199254740992",
    "payload.debt == -9007199254740993 && payload.id + 1 == 9007199254740994 && payload.id % payload.n == 1",
    "payload.amount * 100000000000000001 == 55000000000000000550",
    "string(payload.id) == '9007199254740993' && string(payload.amount) == '550'",
    "payload.text.endsWith('\" 12345678901234567890')",
    "payload.paid",
    "payload.note == null && payload.amount != null && payload.customer != null && payload.tags != null",
    "has(payload.note) && has(payload.customer.email) && !has(payload.refund)",
    "!has(payload.refund.reason) && !has(payload.note.text)",
    "payload.refund.amount > 1 || payload.paid",
    "!(has(payload.refund) && payload.refund.amount > 1)",
    "'vip' in payload.tags && 7 in payload.tags && null in payload.tags && 'email' in payload.customer",
    "payload.grid[0][1] == 2 && payload.grid == [[1, 2], [3]] && [3] in payload.grid && payload.tags[2] == null",
    "payload.orders.exists(o, o.items.exists(i, i.sku == 'b' && i.qty > payload.n))",
    "payload.orders.exists(o, o.gift) && payload.orders.all(o, size(o.items) == 1)",
    "payload.orders.exists_one(o, has(o.gift)) && payload.orders.filter(o, has(o.gift)).size() == 1",
    "'b' in payload.orders.map(o, o.items[0].sku)",
    "payload.orders[0].items[0] == {'qty': 1, 'sku': 'a'} && payload['a-b'] == 1",
    "payload.customer.exists(key, key.startsWith('em'))",
    "payload.grid.exists(payload, payload == [3]) && payload.paid",
    "payload.currency.trim().lowerAscii() == 'eur' && payload.customer.email.contains('@')",
    "size(payload.emoji) == 2",
    "double(payload.total) > 100 && int(payload.code) == 100 && int(payload.price) == 19",
    "timestamp(payload.at) == timestamp('2027-01-02T09:00:00Z') && timestamp(payload.created) > timestamp(payload.at)",
    "type(payload.amount) == double && type(payload.id) == double && type(payload.code) == string",
    "event_type == 'invoice.paid' ? payload.amount > 1 : payload.missing",
    "payload.customer.constructor == 'Ferrari' && payload.customer['__proto__'].id == 9007199254740995",
    "!has(payload.constructor) && !has(payload.tags.length) && !('toString' in payload)",
  ])("%s is true, and its opposite false", (expression) => {
    expect(run(expression, INVOICE)).toBe(true);
    expect(run(`!(${expression})`, INVOICE)).toBe(false);
  });

  test.each([
    ["payload.refund.amount > 1", "`payload.refund` is missing; test for it with has()"],
    ["payload.refund == null", "`payload.refund` is missing"],
    ["payload.refund > 1 && payload.paid", "`payload.refund` is missing"],
    ["payload.orders.all(o, o.gift)", "`o.gift` is missing"],
    ["payload.note.text == 'a'", "`payload.note.text` does not work on null"],
    ["payload.total > 100", "`payload.total > 100` does not work on text and a number"],
    ["payload.code == 100", "the same number as text"],
    ["payload.amount in ['550']", "the same number as text"],
    ["payload.at == timestamp('2027-01-02T09:00:00Z')", "does not work on text and a timestamp"],
    ["payload.amount", "`payload.amount` is a number, not true or false"],
    ["payload.amount / payload.zero > 1", "divides by zero"],
    ["payload.huge > 1", "too large"],
    ["int(payload.empty) == 0", "not a whole number"],
    ["timestamp(payload.created * 1000) > timestamp(0)", "not seconds"],
    ["payload.tags[3] == 1", "is not in the list"],
    ["payload.code.all(c, true)", "`payload.code` is text, not a list"],
    ["payload.constructor.name == 'Object'", "is missing"],
    ["payload['__proto__'] != null", "is missing"],
    ["payload.tags.length == 3", "does not work on a list"],
  ])("%s fails, and says why", (expression, reason) => {
    expect(() => run(expression, INVOICE)).toThrow(reason);
  });

  test.each([
    ["amount > 100", "A filter reads payload and event_type"],
    ["payload.currency == eur", "text needs quotes"],
    ["payload.amount = 100", "A filter looks like"],
    ["payload.a > 1 and payload.b", "A filter looks like"],
    ["payload.amount >", "EOF"],
    ["size(payload.tags)", "not true or false"],
    ["payload.a.matches('(a+)+$')", "matches() is not available"],
    ["cel.bind(x, payload, x == x)", "bind() is not available"],
    ["payload.a.constructor('return 1')", "constructor"],
    ["type(payload.amount) == int", "every JSON number is double"],
    ["timestamp(payload.at) > timestamp('2027-01-02')", "not a time such as"],
    ["timestamp(payload.at) > timestamp('2027-02-30T00:00:00Z')", "not a time such as"],
    ["size() > 1", "needs an argument"],
    ["payload.a.contains()", "contains"],
    ["has(payload)", "has()"],
    ["[1].map(x, {x: x}) == []", "literal text"],
    [`[1]${".map(x, [x, x])".repeat(5)} == []`, "more than 8 objects and lists"],
    ["payload.a == b'a'", "not available"],
    [`${"(".repeat(100)}true${")".repeat(100)}`, "maxDepth"],
  ])("%s is refused", (expression, reason) => {
    let summary = "it compiled";
    try {
      compileFilter(expression);
    } catch (error) {
      summary = summaryOf(error);
    }
    expect(summary).toContain(reason);
  });

  test("needs JSON only if it reads the payload", () => {
    expect(run("event_type.startsWith('invoice.')", "a=1&b=2")).toBe(true);
    expect(() => run("has(payload.a)", "a=1&b=2")).toThrow("the payload is not JSON");
  });

  test("does whole-number arithmetic exactly, at any size", async () => {
    const integer = fc.oneof(fc.bigInt(-1000n, 1000n), fc.bigInt(-(2n ** 54n), 2n ** 54n), fc.bigInt(0n, 2n ** 70n));
    const filter =
      "payload.a + payload.b == payload.sum && payload.a * payload.b == payload.product && payload.a != payload.next";
    await fc.assert(
      fc.property(integer, integer, (a, b) =>
        run(filter, `{"a":${a},"b":${b},"sum":${a + b},"product":${a * b},"next":${a + 1n}}`),
      ),
      { seed: 1 },
    );
  });
});

describe("on a payload of nearly 1 MiB", () => {
  const large = Buffer.from(
    JSON.stringify({
      list: Array(100_000).fill(1),
      text: "a".repeat(300_000),
      map: Object.fromEntries(Array.from({ length: 20_000 }, (_, index) => [`k${index}`, 1])),
      lines: Array.from({ length: 10_000 }, (_, index) => ({ sku: `s${index}`, qty: 1 })),
    }),
  );

  test.each([
    "payload.list.all(x, x > 0 && x < 10)",
    "payload.lines.exists(l, l.sku.upperAscii() in ['A', 'B', 'S9999'] && l.qty * 2 > 1)",
    "payload.lines.all(l, l.sku != payload.text && !(l.sku in payload.map))",
    "!payload.text.contains('needle') && size(payload.text) > size(payload.map)",
  ])("%s works", (expression) => {
    expect(compileFilter(expression)("a", new Payload(large))).toBe(true);
  });

  test.each([
    "payload.list.all(x, payload.list.all(y, x == y))",
    "payload.list.exists(x, 2 in payload.list)",
    "payload.list.all(x, payload.map == payload.map)",
    "payload.list.all(x, size(payload.map) > 0)",
    "payload.list.all(x, size(payload.text) > 0)",
    "payload.list.all(x, payload.text.upperAscii() != '')",
    "payload.list.exists(x, payload.text in payload.map)",
    "payload.list.map(x, payload.text + 'a').size() > 0",
    "payload.text.contains(payload.text + 'b')",
    `payload.list.exists(x, ${Array(25).fill("x.a").join(" || ")})`,
    `size(${Array(25).fill("payload.list").join(" + ")}) > 0`,
    "payload.list.map(x, payload.list).all(x, x == payload.list)",
  ])("%s is stopped", (expression) => {
    expect(() => compileFilter(expression)("a", new Payload(large))).toThrow("too much work");
  });
});

test("one message's filters share a limit on work, which a plain filter never needs", () => {
  const payload = new Payload(Buffer.from(JSON.stringify({ n: 1, list: Array(20_000).fill(1) })));
  const walk = compileFilter("payload.list.all(item, item == 1)");
  expect(walk("a", payload)).toBe(true);
  expect(() => Array.from({ length: 100 }, () => walk("a", payload))).toThrow("too much work");
  expect(compileFilter("payload.n == 1")("a", payload)).toBe(true);
});

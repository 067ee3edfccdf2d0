import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { Starter } from "./starter.js";

async function turnsOf(count, pace) {
  const starter = new Starter(pace);
  const turns = [[]];
  for (let index = 0; index < count; index++) starter.start(() => turns.at(-1).push(index));
  while (turns.flat().length < count) {
    turns.push([]);
    await nextTurn();
  }
  return turns;
}

test("a burst is started in order, a few in each turn", async () => {
  expect(await turnsOf(7, { least: 3, favoursNewest: false })).toEqual([[0, 1, 2], [3, 4, 5], [6]]);
});

test("the newest can go ahead of a crowd, whose oldest still start in each turn", async () => {
  expect(await turnsOf(7, { least: 2, favoursNewest: true })).toEqual([[0, 1], [2, 6], [3, 5], [4]]);
});

import { afterEach, expect, test, vi } from "vitest";
import { Plans } from "./plans.js";

afterEach(() => vi.useRealTimers());

function ownSession() {
  vi.useFakeTimers();
  const plans = Plans.of({ processID: 7 });
  plans.sawProcess(7);
  return { plans, isPlanned: () => plans.for("SELECT 1", []).isNew };
}

test("a plan is made again each time that its uses have doubled", () => {
  const { isPlanned } = ownSession();
  const uses = Array.from({ length: 3000 }, (_, index) => index + 1);
  expect(uses.filter(isPlanned)).toEqual([1, 250, 500, 1000, 2000]);
});

test("a plan is made again after 10 s, or once it is expired", () => {
  const { plans, isPlanned } = ownSession();
  expect([isPlanned(), isPlanned()]).toEqual([true, false]);
  vi.advanceTimersByTime(10_000);
  expect([isPlanned(), isPlanned()]).toEqual([true, false]);
  plans.expire();
  expect([isPlanned(), isPlanned()]).toEqual([true, false]);
});

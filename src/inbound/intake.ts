import { HookyardError, messageOf } from "../errors/hookyard-error.js";
import { type Placed, Roster } from "../memory/roster.js";
import { MIB } from "../providers/scheme.js";
import { type AnyRequest, BodyConsumedError, readBody } from "../signing/read-body.js";
import type { Clock } from "../time/clock.js";
import { formatDuration, SECOND } from "../time/duration.js";

/** For all bodies that are still arriving. It holds two of the largest that `maxPayload` can allow. */
const MAX_HELD_BYTES: number = 128 * MIB;
/** About what a chunk costs beside its bytes, which counts for a body that is sent a byte at a time. */
const CHUNK_OVERHEAD = 256;
const DEADLINE: number = 30 * SECOND;

interface Arrival extends Placed {
  held: number;
  fail(error: HookyardError): void;
}

/** Reads bodies that nobody has vouched for yet, within one bound on their memory and a deadline for each. */
export class Intake {
  readonly #clock: Clock;
  readonly #arrivals = new Roster<Arrival>();
  #held = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  async read(request: AnyRequest, maxBytes: number): Promise<Buffer> {
    let release: (() => void) | undefined;
    const body = await readBody(request, maxBytes, (giveUp) => {
      const fail = (error: HookyardError): void => {
        release?.();
        giveUp(error);
      };
      const arrival: Arrival = { place: 0, held: 0, fail };
      const cancelDeadline = this.#clock.after(DEADLINE, () =>
        fail(new HookyardError("request_timeout", `The body did not arrive within ${formatDuration(DEADLINE)}`)),
      );
      this.#arrivals.add(arrival);
      release = () => {
        if (this.#arrivals.delete(arrival)) this.#held -= arrival.held;
        cancelDeadline();
      };
      return (bytes) => this.#hold(arrival, bytes + CHUNK_OVERHEAD);
    }).catch((error: unknown) => {
      release?.();
      if (error instanceof HookyardError) throw error;
      throw new HookyardError(
        error instanceof BodyConsumedError ? "body_consumed" : "invalid_request",
        messageOf(error),
      );
    });
    release?.();
    if (!body) throw new HookyardError("payload_too_large", `The body must have at most ${maxBytes} bytes`);
    return body;
  }

  /** Bytes count as they come, and the largest body gives way, so that neither promises nor hoards keep ordinary events out. */
  #hold(arrival: Arrival, bytes: number): void {
    arrival.held += bytes;
    this.#held += bytes;
    while (this.#held > MAX_HELD_BYTES) {
      let largest: Arrival | undefined;
      for (const each of this.#arrivals.members) if (each.held > (largest?.held ?? 0)) largest = each;
      largest?.fail(new HookyardError("store_busy", "Too many large bodies are arriving at once"));
    }
  }
}

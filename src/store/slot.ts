/** A parameter whose value is only worked out when its statement is made, which lets a query be compiled once. */
export class Slot {
  readonly fill: (input: Record<string, unknown>) => unknown;

  constructor(fill: Slot["fill"]) {
    this.fill = fill;
  }
}

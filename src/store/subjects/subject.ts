import type { Queries } from "../queries.js";

/**
 * One subject's queries, for every database. A method that returns statements runs nothing: they are passed to
 * another method as `alongside`, and commit with it or not at all.
 */
export abstract class Subject {
  protected readonly q: Queries;
  /** Leaves SQLite's packs as they are, and so does not see the deliveries in them. For what runs beside all traffic. */
  protected readonly packed: Queries;

  constructor(q: Queries, packed: Queries = q) {
    this.q = q;
    this.packed = packed;
  }
}

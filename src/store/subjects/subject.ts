import type { Queries } from "../queries.js";

/**
 * One subject's queries, for every database. A method that returns statements runs nothing: they are passed to
 * another method as `alongside`, and commit with it or not at all.
 */
export abstract class Subject {
  protected readonly q: Queries;

  constructor(q: Queries) {
    this.q = q;
  }
}

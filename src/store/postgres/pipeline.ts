import type { Connection as Wire } from "pg";
import { keyOf, type Result, type Row, type Statement, Tripped, toRows } from "../connection.js";
import { type Column, type Plan, type Plans, unnamed } from "./plans.js";
import { rowsAsJson } from "./statements.js";
import { parserOf, toParameter } from "./values.js";

const INVALID_TEXT = "22P02";

interface Run {
  statement: Statement;
  values: readonly unknown[];
  result: Result;
  description: Plan["description"] | undefined;
}

/**
 * The server has to stop at a guard by itself, since the commit is already on its way. Plain SQL can only raise an
 * error by failing, so the guard's rows are put in a text that is no boolean, and read back from the error.
 */
function raising(sql: string): string {
  return `WITH tripped AS (${sql})
    SELECT WHERE ('Not a fault: Hookyard takes back a transaction whose condition did not hold '
      || nullif(${rowsAsJson("tripped")}, '[]'))::boolean`;
}

function trippedBy(guard: string, { message }: Error): Tripped | undefined {
  const json = /did not hold (\[.*\])/s.exec(message)?.[1];
  if (json === undefined) return undefined;
  const rows = JSON.parse(json) as object[];
  return new Tripped(guard, toRows(Object.keys(rows[0] ?? {}), rows.flatMap(Object.values)));
}

/**
 * Statements that go to the server in one write, as a pg "submittable". A transaction is then one round trip, and the
 * server never waits for this process while it holds a lock.
 */
export class Pipeline {
  readonly #outcome: PromiseWithResolvers<Result[]> = Promise.withResolvers();
  readonly done: Promise<Result[]> = this.#outcome.promise;
  /** pg sets this to learn of the end, where the host's pool has a `query_timeout`. */
  callback?: (error: Error | null) => void;
  readonly #runs: Run[];
  readonly #results: Result[];
  readonly #plans: Plans | undefined;
  #current = 0;

  constructor(statements: Statement[], plans?: Plans) {
    this.#plans = plans;
    this.#results = statements.map(() => ({ rows: [], changes: [] }));
    this.#runs = statements.flatMap((statement, index) =>
      (statement.each ?? [statement.parameters ?? []]).map((values) => ({
        statement,
        values,
        result: this.#results[index] as Result,
        description: undefined,
      })),
    );
  }

  submit(wire: Wire): void {
    wire.stream.cork();
    try {
      for (const run of this.#runs) {
        const { statement, values } = run;
        const parameters = values.map(toParameter);
        const types = parameters.map(({ type }) => type);
        const { name, isNew, description } =
          (statement.frequent && this.#plans?.for(statement.sql, types)) || unnamed();
        run.description = description;
        if (isNew && name) wire.close({ type: "S", name }, true);
        // pg's declarations have the types as strings, but it writes them as numbers.
        if (isNew)
          wire.parse(
            { name, text: statement.guard ? raising(statement.sql) : statement.sql, types: types as never },
            true,
          );
        wire.bind({ statement: name, values: parameters.map(({ value }) => value) }, true);
        if (isNew) wire.describe({ type: "P" }, true);
        wire.execute({}, true);
      }
      wire.sync();
    } catch (error) {
      this.handleError(error as Error);
    } finally {
      wire.stream.uncork();
    }
  }

  handleRowDescription({ fields }: { fields: { name: string; dataTypeID: number }[] }): void {
    const description = this.#runs[this.#current]?.description as Plan["description"];
    description.columns = fields.map(({ name, dataTypeID }) => ({ key: keyOf(name), parse: parserOf(dataTypeID) }));
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    const row: Row = {};
    const { description, result } = this.#runs[this.#current] as Run;
    const columns = description?.columns as Column[];
    for (let index = 0; index < columns.length; index++) {
      const { key, parse } = columns[index] as Column;
      const value = fields[index] as string | null;
      row[key] = value === null ? null : parse(value);
    }
    result.rows.push(row);
  }

  handleCommandComplete({ text }: { text: string }): void {
    const { description, result } = this.#runs[this.#current++] as Run;
    if (!description?.columns) result.changes.push(Number(/\d+$/.exec(text)?.[0] ?? 0));
  }

  handleError(error: Error & { code?: string }): void {
    // The server skips the rest of the transaction, with any plans that were to be made in it.
    this.#plans?.expire();
    const guard = this.#runs[this.#current]?.statement.guard;
    this.#outcome.reject((guard && error.code === INVALID_TEXT && trippedBy(guard, error)) || error);
    this.callback?.(error);
  }

  handleReadyForQuery(): void {
    this.#outcome.resolve(this.#results);
    this.callback?.(null);
  }
}

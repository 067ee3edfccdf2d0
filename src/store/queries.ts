import {
  CamelCasePlugin,
  type Compilable,
  type CompiledQuery,
  type DatabaseIntrospector,
  DummyDriver,
  type Expression,
  Kysely,
  type KyselyPlugin,
  OperationNodeTransformer,
  type RawBuilder,
  type SqlBool,
  sql,
  TableNode,
} from "kysely";
import type { Reach } from "./channel.js";
import { type Connection, type Result, type Statement, Tripped } from "./connection.js";
import type { Dialect } from "./dialect.js";
import { Slot } from "./slot.js";
import type { Tables } from "./tables.js";

/** Gives each table its name in the database. Aliases are one or two letters, which is how they are told from tables. */
function qualifyTables(qualify: (table: string) => string): KyselyPlugin {
  const transformer = new (class extends OperationNodeTransformer {
    protected override transformTable(node: TableNode): TableNode {
      const { name } = node.table.identifier;
      if (name.length <= 2 || name === "excluded" || node.table.schema || name.startsWith("hookyard_")) return node;
      const [first = "", second] = qualify(name).split(".");
      return second ? TableNode.createWithSchema(first, second) : TableNode.create(first);
    }
  })();
  return {
    transformQuery: ({ node }) => transformer.transformNode(node),
    transformResult: async ({ result }) => result,
  };
}

/** What the store's subjects build and run their SQL with. Kysely only compiles; the connection executes. */
export class Queries {
  readonly db: Kysely<Tables>;
  readonly dialect: Dialect;
  readonly connection: Connection;

  constructor(dialect: Dialect, connection: Connection) {
    this.dialect = dialect;
    this.connection = connection;
    this.db = new Kysely<Tables>({
      dialect: {
        createAdapter: dialect.adapter,
        createQueryCompiler: dialect.compiler,
        createDriver: () => new DummyDriver(),
        createIntrospector: () => ({}) as DatabaseIntrospector,
      },
      plugins: [new CamelCasePlugin(), qualifyTables(dialect.ddl.table)],
    });
  }

  now(): RawBuilder<number> {
    return this.dialect.now();
  }

  among(column: string, values: readonly string[]): RawBuilder<SqlBool> {
    const { among, list } = this.dialect;
    return among(
      sql.ref(column),
      values instanceof Slot ? new Slot((input) => list(values.fill(input) as string[])) : list(values),
    );
  }

  amongSelected(column: string, query: Expression<unknown>): RawBuilder<SqlBool> {
    return this.dialect.amongSelected(sql.ref(column), query);
  }

  /** A guard that trips if `query` finds nothing. */
  guardUnless(name: string, query: Expression<unknown>): Statement {
    return guard(
      name,
      this.db.selectNoFrom(sql.lit(1).as("missing")).where(({ not, exists }) => not(exists(query))),
    );
  }

  all<Output>(query: Compilable<Output> | Made<Output>): Promise<Output[]> {
    return this.connection.read(statement(query)) as Promise<Output[]>;
  }

  async one<Output>(query: Compilable<Output> | Made<Output>): Promise<Output | undefined> {
    return (await this.all(query))[0];
  }

  scan<Output>(query: Compilable<Output>): Promise<Output[]> {
    return this.connection.scan(statement(query)) as Promise<Output[]>;
  }

  /** For a query that has `listed` among its conditions. */
  async scanListed<Output>(query: Compilable<Output>): Promise<Output[]> {
    await this.dialect.catchUp(this.connection);
    return this.scan(query);
  }

  write(...steps: (Compilable | Statement)[]): Promise<Result[]> {
    return this.connection.write(steps.map(statement));
  }

  /** Like `write`, but false where a guard with this name tripped. */
  async writeUnless(name: string, ...steps: (Compilable | Statement)[]): Promise<boolean> {
    try {
      await this.write(...steps);
      return true;
    } catch (error) {
      if (error instanceof Tripped && error.guard === name) return false;
      throw error;
    }
  }
}

/** A statement that remembers the type of its rows. */
export type Made<Output> = Statement & { output?: Output };

function filled({ sql: text, parameters }: CompiledQuery, input: object): Statement {
  return { sql: text, parameters: parameters.map((each) => (each instanceof Slot ? each.fill(input as never) : each)) };
}

export function statement(query: Compilable | Statement): Statement {
  return "compile" in query ? filled(query.compile(), {}) : query;
}

/**
 * For queries on the delivery path, since compiling one takes longer than running it. `build` is called once, with
 * stand-ins for the input's fields, so it may pass them as parameters but not look at them.
 */
export function reusable<Input extends object, Output>(
  build: (input: Input) => Compilable<Output>,
): (input: Input) => Made<Output> {
  let compiled: CompiledQuery | undefined;
  return (input) => {
    compiled ??= build(new Proxy(input, { get: (_, name) => new Slot((given) => given[name as string]) })).compile();
    return { ...filled(compiled, input), frequent: true };
  };
}

export function guard(name: string, query: Compilable): Statement {
  return { ...statement(query), guard: name };
}

/** An integer parameter where PostgreSQL cannot infer its type, or where SQLite would take it for a float. */
export function integer(value: number | null | Slot): RawBuilder<number> {
  return sql<number>`cast(${value} as bigint)`;
}

/** A partial index is only used for a condition that is spelled out, not bound. */
export function is(column: string, value: string | number): RawBuilder<SqlBool> {
  return sql<SqlBool>`${sql.ref(column)} = ${sql.lit(value)}`;
}

/** An equality that no index serves, so that the planner takes the one chosen for the query. */
export function alsoEquals(column: string, value: string | undefined): RawBuilder<SqlBool> {
  return value === undefined ? sql<SqlBool>`true` : sql<SqlBool>`${sql.ref(column)} || '' = ${value}`;
}

export function equals(column: string, value: string | number | undefined): RawBuilder<SqlBool> {
  return value === undefined ? sql<SqlBool>`true` : sql<SqlBool>`${sql.ref(column)} = ${value}`;
}

export function inReach(column: string, reach: Reach): RawBuilder<SqlBool> {
  return reach === "everywhere" ? sql<SqlBool>`true` : sql<SqlBool>`${sql.ref(column)} = ${reach}`;
}

export function below(column: string, value: string | number | undefined): RawBuilder<SqlBool> {
  return value === undefined ? sql<SqlBool>`true` : sql<SqlBool>`${sql.ref(column)} < ${value}`;
}

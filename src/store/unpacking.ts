import type { Connection, Statement } from "./connection.js";
import type { Dialect } from "./dialect.js";

const NAMES_DELIVERIES = /hookyard(_|"\.")(deliveries|queue)\b/;

/** A connection on which there seem to be no packs: a statement that names deliveries or the queue finds them unpacked. */
export function unpacking(connection: Connection, { packs }: Dialect): Connection {
  async function unpackBefore({ sql }: Statement): Promise<void> {
    if (NAMES_DELIVERIES.test(sql) && (await connection.read(packs.any)).length > 0)
      await connection.write(packs.unpackAll);
  }
  return {
    read: (statement) => unpackBefore(statement).then(() => connection.read(statement)),
    scan: (statement) => unpackBefore(statement).then(() => connection.scan(statement)),
    async write(statements) {
      const first = statements.some(({ sql }) => NAMES_DELIVERIES.test(sql)) ? packs.unpackAll : [];
      return (await connection.write([...first, ...statements])).slice(first.length);
    },
    close: () => connection.close(),
  };
}

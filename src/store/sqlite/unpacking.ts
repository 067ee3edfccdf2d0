import type { Connection, Statement } from "../connection.js";
import { UNPACK_ALL } from "./packs.js";

const NAMES_DELIVERIES = /hookyard_(deliveries|queue)\b/;

/** A connection on which there seem to be no packs: a statement that names deliveries or the queue finds them unpacked. */
export function unpacking(connection: Connection): Connection {
  async function unpackBefore({ sql }: Statement): Promise<void> {
    if (!NAMES_DELIVERIES.test(sql)) return;
    const packs = await connection.read({ sql: "SELECT 1 FROM hookyard_packs LIMIT 1" });
    if (packs.length > 0) await connection.write(UNPACK_ALL);
  }
  return {
    read: (statement) => unpackBefore(statement).then(() => connection.read(statement)),
    scan: (statement) => unpackBefore(statement).then(() => connection.scan(statement)),
    async write(statements) {
      const first = statements.some(({ sql }) => NAMES_DELIVERIES.test(sql)) ? UNPACK_ALL : [];
      return (await connection.write([...first, ...statements])).slice(first.length);
    },
    close: () => connection.close(),
  };
}

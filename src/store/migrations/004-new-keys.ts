import { createTable, type Ddl, type Migration } from "./migration.js";

/** Only a database that indexes after accepting has the table. */
export const newKeys: Migration = {
  name: "new-keys",
  breaking: true,
  statements(ddl: Ddl): string[] {
    const columns =
      "channel text NOT NULL, key text NOT NULL, digest text NOT NULL, message_id text NOT NULL, created_at bigint NOT NULL";
    return ddl.listedAtAccept ? [] : [createTable(ddl, "new_keys", columns)];
  },
};

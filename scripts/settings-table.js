// Rewrites the table of settings in docs/configuration.md from the schema that parses them.
import { readFileSync, writeFileSync } from "node:fs";
import { defaultOf, serverFields, variableOf } from "../dist/cli/settings.js";
import { settingFields } from "../dist/settings/settings.js";

export const page = new URL("../docs/configuration.md", import.meta.url);

export function withSettingsTable(text) {
  const rows = Object.entries(serverFields).map(([name, { description }]) => {
    const option = name in settingFields ? `\`${name}\`` : "";
    return `| \`${variableOf(name)}\` | ${option} | ${defaultOf(name) ? `\`${defaultOf(name)}\`` : ""} | ${description} |\n`;
  });
  const table = /(\| Variable +\|.*\n.*\n)(\|.*\n)*/;
  if (!table.test(text)) throw new Error("The page has no table of settings");
  return text.replace(table, (_, head) => head + rows.join(""));
}

if (import.meta.main) writeFileSync(page, withSettingsTable(readFileSync(page, "utf8")));

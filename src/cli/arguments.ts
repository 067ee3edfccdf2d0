import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { type Command, InvalidArgumentError, Option } from "commander";
import { decode } from "../client/wire.js";
import { messageOf } from "../errors/hookyard-error.js";
import type { CustomScheme } from "../providers/schemes/custom.js";
import { DAY, parseDuration } from "../time/duration.js";
import { CommandError } from "./exit.js";

export const SECRET_VARIABLE = "HOOKYARD_SECRET";

export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText("after", `\nExamples:\n${examples.map((example) => `  ${example}`).join("\n")}`);
}

/** The variable keeps a secret out of the shell's history and the list of processes. */
export function secretOption(help: string): Option {
  return new Option("--secret <secret>", help).env(SECRET_VARIABLE);
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\s*\d+\s*$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

/** In milliseconds. */
export function timeLimit(text: string): number {
  const ms = parseDuration(text);
  if (ms && ms <= DAY) return ms;
  throw new InvalidArgumentError("It must be a duration of up to a day, such as 30s.");
}

/** For an option that is repeated, or has commas. */
export function nameList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(/[\s,]+/).filter(Boolean)];
}

export function headerList(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^\s*([\w!#$%&'*+.^`|~-]+)\s*:([\t\x20-\x7e]*)$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('It must be like "Name: value", in ASCII.');
  return { ...earlier, [name]: value.trim() };
}

/** A local address may come without its scheme. */
export function withScheme(text: string): string {
  return text.trim().replace(/^(?=(localhost|127\.0\.0\.1|\[::1\])(:\d+)?([/?]|$))/i, "http://");
}

export function webUrl(text: string): string {
  const url = URL.parse(withScheme(text));
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url.href;
  throw new InvalidArgumentError("It must be a URL with no password, such as http://localhost:3000/webhooks.");
}

export function customScheme(text: string): CustomScheme {
  try {
    return decode(JSON.parse(text)) as CustomScheme;
  } catch {
    throw new InvalidArgumentError('It must be JSON, such as {"auth":"hmac","header":"X-Signature"}.');
  }
}

/** A time with its zone, or a duration: back from now, or ahead if `direction` is 1. */
export async function timeOf(flag: string, text: string, direction: 1 | -1 = -1): Promise<Date> {
  const ms = parseDuration(direction === -1 ? text.replace(/\s*ago\s*$/i, "") : text);
  if (ms !== undefined) return new Date(Math.max(Date.now() + direction * ms, 0));
  const { timeField } = await import("../input/fields.js");
  const { data } = timeField.safeParse(text);
  if (data !== undefined) return new Date(data);
  throw new CommandError("usage", `${flag} must be a duration such as 2h, or a time such as 2027-01-31T09:00:00Z`);
}

export interface Period {
  since?: string;
  until?: string;
}

export async function periodOf({ since, until }: Period): Promise<{ since?: Date; until?: Date }> {
  return {
    since: since === undefined ? undefined : await timeOf("--since", since),
    until: until === undefined ? undefined : await timeOf("--until", until),
  };
}

/** A file's bytes, or standard input's for `-`. */
export async function readInput(file: string): Promise<Buffer> {
  return (file === "-" ? buffer(process.stdin) : readFile(file)).catch((error: unknown) => {
    throw new CommandError("failed", `Cannot read ${file}: ${messageOf(error)}`);
  });
}

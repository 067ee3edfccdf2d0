import { type Command, Option } from "commander";
import { secretOption, timeLimit, webUrl, wholeNumber, withExamples } from "../arguments.js";
import { CommandError } from "../exit.js";
import type { ForwardOptions } from "../local/forward.js";
import type { ReceiveOptions } from "../local/receive.js";
import { addRemoteOptions, connected, type RemoteOptions } from "../remote/connect.js";

type Options = RemoteOptions & ReceiveOptions & Partial<ForwardOptions>;

async function listen(options: Options): Promise<void> {
  const { source, forwardTo, since, state, publicUrl, keepSignature, timeout } = options;
  if (source !== undefined && forwardTo !== undefined) {
    const { forward } = await import("../local/forward.js");
    return connected(options, (connection) => forward(connection, { ...options, source, forwardTo }));
  }
  if ([source, forwardTo, since, state, publicUrl, keepSignature, timeout].some((given) => given !== undefined))
    throw new CommandError("usage", "Forwarding needs both --source and --forward-to");
  const { receive } = await import("../local/receive.js");
  await receive(options);
}

export function addListen(program: Command): void {
  const receiving = (flags: string, help: string, min: number, max: number, fallback: number): Option =>
    new Option(flags, help).argParser(wholeNumber(min, max)).default(fallback).conflicts("source");
  const command = program
    .command("listen")
    .description("Verify and print deliveries on this machine, or pull a source's events to a local application")
    .addOption(secretOption("To verify deliveries with, or to sign forwarded events with. Without it, one is made"))
    .optionsGroup("Receiving deliveries:")
    .addOption(receiving("--port <port>", "On 127.0.0.1; 0 takes a free one", 0, 65_535, 8471))
    .addOption(receiving("--status <status>", "The answer to a verified delivery", 200, 599, 200))
    .optionsGroup("Forwarding events:")
    .option("--source <source>", "Its slug or id on the server")
    .option("--forward-to <url>", "The local application", webUrl)
    .option("--keep-signature", "Pass on the provider's own signature instead. One with a timestamp soon goes stale")
    .option("--timeout <duration>", "How long the application has to answer an event (default: 30s)", timeLimit)
    .option("--since <time>", "Also earlier events, even if forwarded before: a time, or how long ago")
    .option("--public-url <url>", "The URL to sign, where the application expects another than --forward-to", webUrl)
    .option("--state <path>", "The file that lets it resume (default: one in ~/.local/state/hookyard)");
  withExamples(
    addRemoteOptions(command),
    "hookyard listen",
    "hookyard listen --secret whsec_… --status 500",
    "hookyard listen --url https://hooks.example.com --source stripe --forward-to localhost:3000/stripe",
  ).action(listen);
}

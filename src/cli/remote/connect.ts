import { type Command, Option } from "commander";
import { type Client, clientOver } from "../../client/client.js";
import type { Send } from "../../client/send.js";
import { sendFromNode } from "../../client/send-from-node.js";
import { hasCode } from "../../errors/hookyard-error.js";
import { withScheme } from "../arguments.js";
import { CommandError } from "../exit.js";
import type { Formatted } from "../output/terminal.js";

const LOCAL_SERVER = "http://127.0.0.1:8470";

export interface RemoteOptions extends Formatted {
  url?: string;
  token?: string;
}

export interface Connection {
  client: Client;
  url: string;
  /** By the server's clock, to the second, as of its last answer. */
  now(): number;
}

export function addRemoteOptions(command: Command): Command {
  return command
    .optionsGroup("Server options:")
    .addOption(new Option("--url <url>", `The server (default: ${LOCAL_SERVER})`).env("HOOKYARD_URL"))
    .addOption(
      new Option("--token <token>", "The admin token or an API key; else HOOKYARD_ADMIN_TOKEN").env("HOOKYARD_TOKEN"),
    )
    .optionsGroup("Options:")
    .option("--json", "Print JSON");
}

function explained(error: unknown, url: string, tokenName: string): unknown {
  if (hasCode(error, "no_answer")) {
    const reason = error.message.replace(/^.* got no answer: /, "");
    const advice = "Start it with `hookyard serve`, or set HOOKYARD_URL or --url";
    return new CommandError("unreachable", `No answer from Hookyard at ${url} (${reason}). ${advice}`);
  }
  if (hasCode(error, "bad_answer")) return new CommandError("unreachable", error.message);
  if (hasCode(error, "unauthorized"))
    return new CommandError("token", `The server at ${url} does not accept the token from ${tokenName}`);
  if (hasCode(error, "forbidden")) return new CommandError("token", error.message);
  if (hasCode(error, "invalid_options")) return new CommandError("usage", `--${error.message}`);
  return error;
}

/** Runs `use` against the server, and words its failures for someone at a terminal. An empty variable counts as none. */
export async function connected(options: RemoteOptions, use: (connection: Connection) => Promise<void>): Promise<void> {
  const url = withScheme(options.url ?? "") || LOCAL_SERVER;
  const token = options.token || process.env.HOOKYARD_ADMIN_TOKEN;
  if (!token) {
    const advice = "The server printed its admin token on its first start; `hookyard token reset` makes another";
    throw new CommandError("token", `There is no token. Set HOOKYARD_TOKEN or --token. ${advice}`);
  }
  let serverTime = Date.now();
  const send: Send = async (to, outgoing) => {
    const answer = await sendFromNode(to, outgoing);
    serverTime = Date.parse(answer.header("date") ?? "") || Date.now();
    return answer;
  };
  try {
    await use({ client: clientOver(send, { url, token, retries: 1 }), url, now: () => serverTime });
  } catch (error) {
    throw explained(error, url, options.token ? "HOOKYARD_TOKEN or --token" : "HOOKYARD_ADMIN_TOKEN");
  }
}

/** Gives a command the server's options, and an action that gets the client, its options and its arguments. */
export function remoteAction<Options extends object>(
  command: Command,
  action: (client: Client, options: Options & Formatted, ...values: string[]) => Promise<void>,
): Command {
  return addRemoteOptions(command).action(() => {
    const { url, token, ...options } = command.opts<RemoteOptions>();
    return connected({ url, token }, ({ client }) => action(client, options as Options, ...command.processedArgs));
  });
}

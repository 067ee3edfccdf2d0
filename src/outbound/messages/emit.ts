import { z } from "zod";
import type { Receipt } from "../../accept/committer.js";
import { type Acting, type Caller, DEFAULT_TENANT } from "../../access/caller.js";
import type { Context } from "../../access/context.js";
import { fieldError, fieldErrors, HookyardError } from "../../errors/hookyard-error.js";
import { nameField } from "../../input/fields.js";
import { limits } from "../../input/limits.js";
import { parseInput } from "../../input/parse.js";
import type { NewMessage } from "../../store/engine.js";
import type { Entered } from "../../store/host/host-outbox.js";
import type { SyncTransaction, Transaction } from "../../transaction/transaction.js";
import type { Catalogue } from "../catalogue/catalogue.js";
import type { Declarations, EventTypeName, PayloadOf } from "../catalogue/declaration.js";
import { callOrderOf } from "./call-order.js";
import { type MessageOptions as CheckedOptions, checkedBytes, Draft, messageFields, payloadBytes } from "./draft.js";
import {
  refuseKey,
  refuseSync,
  storedRuleIn,
  syncBytes,
  syncTransactionField,
  transactionField,
} from "./in-transaction.js";
import { type Message, toMessage } from "./message.js";

export interface MessageOptions extends Acting {
  /** `default` when left out. */
  tenant?: string;
  /** A repeat within the tenant gives the first message back and sends nothing. With other content it is an error. */
  idempotencyKey?: string | null;
  /** On an ordered subscription, messages with the same key arrive one at a time, in the order accepted. */
  orderingKey?: string | null;
  /** No attempt is made before this time. */
  deliverAt?: Date | string | null;
}

export interface EmitOptions extends MessageOptions {
  /** The message exists if and only if this commits. From `hookyard/transaction`; not with `idempotencyKey`. */
  transaction?: Transaction;
}

export interface EmitSyncOptions extends Omit<MessageOptions, "idempotencyKey"> {
  transaction: SyncTransaction;
}

export type BatchOptions = Pick<EmitOptions, "idempotencyKey" | "transaction">;

export interface Emitted extends Message {
  /** The idempotency key had been used: this is the first message, and nothing new was stored. */
  duplicate: boolean;
}

export type BatchItem<Declared extends Declarations> = {
  [Name in EventTypeName<Declared>]: MessageOptions & { type: Name; payload: PayloadOf<Declared, Name> };
}[EventTypeName<Declared>];

export interface EmitCalls<Declared extends Declarations = Record<string, null>> {
  /** Resolves once the message and its deliveries are on disk, or it is in `transaction`. It never waits for a receiver. */
  emit<Name extends EventTypeName<Declared>>(
    type: Name,
    payload: PayloadOf<Declared, Name>,
    options?: EmitOptions,
  ): Promise<Emitted>;
  /** Stores all of the messages or none. `idempotencyKey` stands for the whole batch. */
  emitBatch(messages: readonly BatchItem<Declared>[], options?: BatchOptions): Promise<Emitted[]>;
  /** `emit` inside a better-sqlite3 transaction, which cannot await. The type must be declared, and check synchronously. */
  emitSync<Name extends EventTypeName<Declared>>(
    type: Name,
    payload: PayloadOf<Declared, Name>,
    options: EmitSyncOptions,
  ): Emitted;
}

const emitOptions = z.compile(z.strictObject({ ...messageFields, transaction: transactionField }));
// A request's fields become the options, and there `transaction` is as unknown as any other.
const remoteOptions = z.compile(z.strictObject(messageFields));
const syncOptions = z.strictObject({ ...messageFields, transaction: syncTransactionField });
export const messageInput = z.strictObject({
  type: z.string().trim(),
  payload: z.unknown().refine((payload) => payload !== undefined, "is required"),
  ...messageFields,
});
export const batchInput = z.strictObject({ messages: z.array(messageInput).min(1).max(limits.batch) });
const compiledBatch = z.compile(batchInput);
const batchOptions = z.strictObject({ idempotencyKey: nameField.nullish(), transaction: transactionField });

/** A message in a transaction has no receipt, and is never a duplicate. */
function toEmitted(message: NewMessage, receipt?: Receipt): Emitted {
  const { channel, type, actor, orderingKey, deliverAt, bytes } = message;
  const [id, createdAt] = [receipt?.messageId ?? message.id, (receipt ?? message).createdAt];
  const emitted = toMessage({
    id,
    channel,
    type,
    actor,
    orderingKey,
    deliverAt,
    size: bytes.length,
    createdAt,
  }) as Emitted;
  emitted.duplicate = receipt?.duplicate ?? false;
  return emitted;
}

function inItem(index: number, error: unknown): unknown {
  if (!(error instanceof HookyardError) || error.fields.length === 0) return error;
  return fieldErrors(
    error.code,
    error.fields.map(({ field, message }) => ({ field: `messages.${index}.${field}`, message })),
  );
}

export function emitCalls(context: Context, catalogue: Catalogue, caller: Caller): EmitCalls {
  const { store, acceptor, settings } = context;
  const callOrder = callOrderOf(acceptor);
  const keysOf = ({ tenant, orderingKey }: CheckedOptions): string[] =>
    orderingKey ? [`${tenant ?? (caller.role === "tenant" ? caller.tenant : DEFAULT_TENANT)}\n${orderingKey}`] : [];

  async function bytesIn(host: Entered | Promise<Entered>, type: string, payload: unknown): Promise<Buffer> {
    const rule = catalogue.declared.get(type) ?? (await storedRuleIn(await host, catalogue, type));
    return payloadBytes(rule, payload, settings.maxPayload);
  }

  async function emitIn(
    transaction: Transaction,
    type: string,
    payload: unknown,
    options: CheckedOptions,
  ): Promise<Emitted> {
    refuseKey(options);
    // Both begin at once: the message belongs to the transaction, and has the payload, of the moment of the call.
    const entering = store.outbox.host.enter(transaction, settings);
    const bytes = bytesIn(entering, type, payload);
    // No statement of ours may still be running when an error makes the host roll back.
    await Promise.allSettled([entering, bytes]);
    const message = new Draft(context, caller, type, await bytes, options);
    await (await entering).insert([message]);
    return toEmitted(message);
  }

  async function emit(type: string, payload: unknown, options: EmitOptions): Promise<Emitted> {
    const checked: z.output<typeof emitOptions> = parseInput(caller.remote ? remoteOptions : emitOptions, options);
    if (checked.transaction) return emitIn(checked.transaction, type, payload, checked);
    let message!: NewMessage;
    const receipts = await callOrder.submit(
      keysOf(checked),
      checkedBytes(context, catalogue, type, payload),
      (bytes) => {
        message = new Draft(context, caller, type, bytes, checked);
        return acceptor.submit({ messages: [message] });
      },
    );
    return toEmitted(message, receipts[0]);
  }

  async function draftAll(
    checked: z.output<typeof messageInput>[],
    idempotencyKey: string | null | undefined,
    host: Entered | undefined,
  ): Promise<NewMessage[]> {
    const messages: NewMessage[] = [];
    let size = 0;
    for (const [index, { type, payload, ...item }] of checked.entries()) {
      try {
        if (host) refuseKey(item);
        const bytes = await (host ? bytesIn(host, type, payload) : checkedBytes(context, catalogue, type, payload));
        // No caller's own key has a line break, so these cannot collide with one.
        const own = item.idempotencyKey || !idempotencyKey;
        const keyed = own ? item : { ...item, idempotencyKey: `${idempotencyKey}\n${index}` };
        messages.push(new Draft(context, caller, type, bytes, keyed, own ? "" : String(checked.length)));
        size += bytes.length;
      } catch (error) {
        throw inItem(index, error);
      }
      const max = Math.max(limits.batchBytes, settings.maxPayload);
      if (size > max)
        throw fieldError("payload_too_large", "messages", `must have at most ${max} bytes of payloads together`);
    }
    return messages;
  }

  async function emitBatch(items: readonly unknown[], options: BatchOptions): Promise<Emitted[]> {
    if (items?.length > limits.batch)
      throw fieldError("limit_reached", "messages", `must have at most ${limits.batch} items`);
    const { idempotencyKey, transaction } = parseInput(batchOptions, options);
    const checked = parseInput(compiledBatch, { messages: items }).messages;
    if (transaction) refuseKey({ idempotencyKey });
    const host = transaction && (await store.outbox.host.enter(transaction, settings));
    if (host) {
      const messages = await draftAll(checked, idempotencyKey, host);
      await host.insert(messages);
      return messages.map((message) => toEmitted(message));
    }
    return callOrder.submit(checked.flatMap(keysOf), draftAll(checked, idempotencyKey, undefined), async (messages) => {
      const receipts = await acceptor.submit({ messages });
      return messages.map((message, index) => toEmitted(message, receipts[index]));
    });
  }

  return {
    emit(type, payload, options = {}) {
      refuseSync(options);
      return emit(type, payload, options);
    },

    emitBatch(items, options = {}) {
      refuseSync(options);
      return emitBatch(items, options);
    },

    emitSync(type, payload, options) {
      const checked = parseInput(syncOptions, options ?? {});
      refuseKey(checked);
      const message = new Draft(context, caller, type, syncBytes(context, catalogue, type, payload), checked);
      store.outbox.host.insertSync(checked.transaction, message, settings);
      return toEmitted(message);
    },
  };
}

import { dotted, MAX_ITEMS } from "../find-events.js";
import { arrayOf, type JsonValue, member, objectOf } from "../json-value.js";
import type { ProviderRequest } from "../provider-request.js";
import { type Found, MIB, type Scheme, textReply } from "../scheme.js";
import { headerSignature } from "../signatures/header-signature.js";
import { sameToken } from "../signatures/token.js";

/** A longer list of contacts is not repeated with each item, which then gets only its own. */
const MAX_SHARED_CONTACTS = 2048;
/** Items repeat their surroundings. A request whose items would outgrow it by more than this is kept whole. */
const MAX_GROWTH = 16;

/** Puts one item back into all that surrounded it, so that every event has the shape of a whole request. */
type Wrap = (item: Buffer) => Buffer;

function wrapper(parent: JsonValue, list: string, outer: Wrap): Wrap {
  const others = parent.membersExcept(list);
  return (item) => outer(objectOf([...others, member(list, arrayOf([item]))]));
}

function contactsFinder(contacts: JsonValue): (item: JsonValue) => Buffer[] {
  if (!contacts.exists) return () => [];
  if (contacts.bytes.length <= MAX_SHARED_CONTACTS) return () => [member("contacts", contacts.bytes)];
  const byId = new Map(contacts.items.map((contact) => [contact.at("wa_id").text, contact.bytes]));
  return (item) => {
    const own = byId.get(item.at("from").text ?? item.at("recipient_id").text ?? "");
    return [member("contacts", own ? arrayOf([own]) : contacts.bytes)];
  };
}

function* changeEvents(change: JsonValue, type: string, wrap: Wrap): Generator<Found> {
  const value = change.at("value");
  const lists = ["messages", "statuses"].filter((list) => value.at(list).items.length > 0);
  if (lists.length === 0) return yield { eventId: undefined, eventType: type, payload: wrap(change.bytes) };
  const [beside, shared] = [change.membersExcept("value"), value.membersExcept("contacts", ...lists)];
  const contactsOf = contactsFinder(value.at("contacts"));
  for (const list of lists) {
    for (const item of value.at(list).items) {
      const narrowed = objectOf([...shared, ...contactsOf(item), member(list, arrayOf([item.bytes]))]);
      const payload = wrap(objectOf([...beside, member("value", narrowed)]));
      const id = item.at("id").text;
      if (list === "messages") {
        // A message that cannot be shown yet comes as `unsupported`, which must not stand for the message itself.
        yield { eventId: id, eventType: type, payload, boundTo: [item.at("type").text] };
        continue;
      }
      const status = item.at("status").text;
      // A status has no id of its own. It can recur for another participant, time, error or try at a payment.
      const boundTo = [item.bytes];
      yield { eventId: id && status && `${id}:${status}`, eventType: dotted(type, status), payload, boundTo };
    }
  }
}

/** Messenger and Instagram. An edit, a deletion or a reaction names its message's id again, so the whole item counts. */
function* messagingEvents(entry: JsonValue, type: string | undefined, wrapEntry: Wrap): Generator<Found> {
  const wrap = wrapper(entry, "messaging", wrapEntry);
  for (const item of entry.at("messaging").items) {
    const eventId = item.at("message.mid").text ?? item.at("postback.mid").text;
    yield { eventId, eventType: type, payload: wrap(item.bytes), boundTo: [item.bytes] };
  }
}

function* entryEvents(json: JsonValue): Generator<Found> {
  const object = json.at("object").text;
  const wrapEntry = wrapper(json, "entry", (whole) => whole);
  for (const entry of json.at("entry").items) {
    const changes = entry.at("changes").items;
    if (changes.length > 0) {
      const wrapChange = wrapper(entry, "changes", wrapEntry);
      for (const change of changes) yield* changeEvents(change, dotted(object, change.at("field").text), wrapChange);
    } else if (entry.at("messaging").items.length > 0) yield* messagingEvents(entry, object, wrapEntry);
    else yield { eventId: undefined, eventType: object, payload: wrapEntry(entry.bytes) };
  }
}

function events({ json, body }: ProviderRequest): Found[] {
  const found: Found[] = [];
  let room = MAX_GROWTH * body.length + MIB;
  for (const event of entryEvents(json)) {
    room -= event.payload.length;
    if (room < 0 || found.push(event) > MAX_ITEMS) return [];
  }
  return found.length === 1 ? [{ ...(found[0] as Found), payload: body }] : found;
}

export const meta: Scheme = {
  name: "Meta",
  secret: ["App secret", "The app's settings in the App Dashboard. It is not the verify token"],
  needs: ["verifyToken"],
  maxBody: 3 * MIB,
  takesGet: true,
  signature: headerSignature({ header: "x-hub-signature-256", prefix: "sha256=" }),
  unsignedHandshake(request, verifyToken) {
    if (request.method === "POST") return undefined;
    const { query } = request;
    const isOurs =
      verifyToken &&
      query.get("hub.mode") === "subscribe" &&
      sameToken(query.get("hub.verify_token") ?? "", verifyToken);
    return isOurs ? textReply(query.get("hub.challenge") ?? "") : "wrong_verify_token";
  },
  events,
  sample(id) {
    const value = {
      messaging_product: "whatsapp",
      metadata: { display_phone_number: "15555550101", phone_number_id: "1" },
      contacts: [{ wa_id: "15555550100", profile: { name: "Example" } }],
      messages: [{ id: `wamid.${id}`, from: "15555550100", type: "text", text: { body: "Hello" } }],
    };
    return {
      body: { object: "whatsapp_business_account", entry: [{ id: "1", changes: [{ field: "messages", value }] }] },
    };
  },
};

import { toFailure } from "../egress/failure.js";
import type { Answer } from "../egress/transport.js";
import type { Content } from "../store/subjects/messages.js";
import { mask, RECOGNISED_BYTES, spellingsOf } from "./mask.js";
import { requestHeaders } from "./request-headers.js";
import type { Services } from "./services.js";
import type { Target } from "./target.js";

const KEPT_BYTES = 1024;
/** Read past what is kept, so that a secret that straddles the end is still recognised. */
const READ_BYTES: number = KEPT_BYTES + RECOGNISED_BYTES;

/** The answer as it may be stored. */
function kept(answer: Answer, target: Target, token: string | undefined): Answer {
  if (answer.failure) return answer;
  if (answer.status === 401) target.accessToken?.forget(token);
  const confidential = token === undefined ? target.confidential : [...spellingsOf([token]), ...target.confidential];
  if (answer.body.length > 0) answer.body = mask(answer.body, confidential).subarray(0, KEPT_BYTES);
  answer.location &&= mask(Buffer.from(answer.location), confidential).toString();
  return answer;
}

/** One signed request to a subscription's URL. `timeout` covers getting an OAuth2 token too. */
export function postDelivery(
  { transport, clock }: Services,
  target: Target,
  deliveryId: string,
  content: Content,
  timeout: number,
): Promise<Answer> {
  const { identity, origin, path, accessToken } = target;
  const post = (token: string | undefined, within: number): Promise<Answer> => {
    const headers = requestHeaders(target, deliveryId, content, clock.now(), token);
    const answering = transport.post({
      identity,
      origin,
      path,
      headers,
      body: content.bytes,
      timeout: within,
      keep: READ_BYTES,
    });
    return answering.then((answer) => kept(answer, target, token));
  };
  if (!accessToken) return post(undefined, timeout);
  const deadline = clock.elapsed() + timeout;
  return accessToken.get(timeout).then(
    (token) => post(token, Math.max(deadline - clock.elapsed(), 1)),
    (error: Error) => ({ failure: toFailure(error) }),
  );
}

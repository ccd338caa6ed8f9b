import type { Subprotocol } from '../../protocol/compact.js'
import type { Site } from './transport.js'

/** A message is worth compressing once its copies add up to this. */
export const COMPRESS_FROM_BYTES = 4096

/** An offer that puts limits on the server is passed over, since sockets share their compressed frames. */
const PLAIN_OFFER = /^permessage-deflate(; ?client_no_context_takeover)?(; ?client_max_window_bits)?$/

/**
 * Whether to accept a client's `Sec-WebSocket-Extensions`. A browser then compresses each of its acts, which
 * costs a node more than compact frames would gain.
 */
export function compresses(site: Site, subprotocol: Subprotocol, offer = ''): boolean {
  return site.compressJson && subprotocol === '' && PLAIN_OFFER.test(offer)
}

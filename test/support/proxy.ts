import { once } from 'node:events'
import { connect, createServer, type Socket } from 'node:net'
import { freePort } from '../../src/cli/stack/free-port.js'

export type Proxy = Awaited<ReturnType<typeof startProxy>>

interface Link {
  client: Socket
  store: Socket
  /** Sent since the last reply, because a request can arrive in pieces. */
  request: string
  /** Set once this link's replies are to be swallowed. */
  dropped?: () => void
}

interface Trap {
  pattern: string | RegExp
  /** The only link to watch. */
  on?: Link
  /** The request is forwarded when this settles. */
  spring(link: Link, request: string): Promise<void> | void
}

export interface Held {
  readonly request: string
  readonly link: Link
  /** Delivers the request, even if its sender has died since. */
  release(): void
  /** Delivers it, swallows the reply and cuts that link. Resolves once it has. */
  dropReply(): Promise<void>
}

const MAX_MATCHED_CHARS = 1 << 20

/** Nodes see Redis's clock only in the inbox script's reply: as the time, and as each batch's stamp. */
export const REDIS_TIMES = /(?<=:\d+\r\n\$13\r\n)\d{13}(?=\r\n)|(?<=\r\n\d+ \d+ )\d{13}(?= \[)/g

/**
 * A TCP proxy in front of the store at `storeUrl`. Patterns match the bytes on the wire, so not through TLS;
 * a prepared statement shows its SQL only when prepared, and a cached Lua script only its hash and arguments.
 */
export async function startProxy(storeUrl: string) {
  let target = new URL(storeUrl)
  const links = new Set<Link>()
  const traps = new Set<Trap>()
  let silence: ReturnType<typeof gate> | undefined
  const edits: { request?: (text: string) => string; reply?: (text: string) => string } = {}

  const server = createServer({ noDelay: true }, (client) => {
    const store = connect({ host: target.hostname, port: Number(target.port), noDelay: true })
    const link: Link = { client, store, request: '' }
    links.add(link)
    void Promise.all([
      pump(client, store, (chunk) => admitRequest(link, chunk), 'request'),
      pump(store, client, () => admitReply(link), 'reply').then(() => link.dropped?.()),
    ]).then(() => links.delete(link))
  })

  async function pump(
    from: Socket,
    to: Socket,
    admit: (chunk: Buffer) => Promise<boolean> | boolean,
    side: keyof typeof edits,
  ) {
    // A broken link is the point here. It ends the loop below, which passes the break on.
    from.on('error', () => {})
    try {
      for await (const chunk of from) {
        await silence?.opened
        if (!(await admit(chunk))) continue
        const edit = edits[side]
        const bytes = edit ? Buffer.from(edit(chunk.toString('latin1')), 'latin1') : chunk
        await new Promise((written) => to.write(bytes, written))
      }
    } catch {}
    await silence?.opened
    to.destroySoon()
  }

  async function admitRequest(link: Link, chunk: Buffer) {
    if (link.dropped) return false
    if (traps.size === 0) return true
    const request = (link.request + chunk.toString()).slice(-MAX_MATCHED_CHARS)
    const trap = [...traps]
      .filter(({ on = link }) => on === link)
      .find(({ pattern }) =>
        typeof pattern === 'string' ? request.includes(pattern) : request.search(pattern) >= 0,
      )
    link.request = trap ? '' : request
    if (trap) {
      traps.delete(trap)
      await trap.spring(link, request)
    }
    return true
  }

  function admitReply(link: Link) {
    link.request = ''
    if (!link.dropped) return true
    // This may answer an earlier, pipelined request. The store hangs up only once it has run them all.
    link.store.end()
    return false
  }

  function cut() {
    for (const { client, store } of links) {
      client.destroy()
      store.destroy()
    }
  }

  function refuse() {
    server.close()
    cut()
  }

  function endSilence() {
    silence?.open()
    silence = undefined
  }

  const port = await freePort()
  const listen = () => once(server.listen(port, '127.0.0.1'), 'listening')
  await listen()
  const url = new URL(storeUrl)
  url.host = `127.0.0.1:${port}`

  return {
    /** `storeUrl`, leading through the proxy. */
    url: url.href,
    port,
    /** Cuts every link. Clients may reconnect at once. */
    cut,
    /** Cuts every link and refuses new ones until `resume()`. */
    refuse,
    /** Lets nothing through, not even a hang-up. As after a partition, `resume()` delivers it all late. */
    blackhole() {
      silence ??= gate()
    },
    /** Leads new links to another server, as an address does after a failover. */
    retarget(otherUrl: string) {
      target = new URL(otherUrl)
    },
    async resume() {
      endSilence()
      if (!server.listening) await listen()
    },
    /** Forwards the next matching request, swallows its reply and cuts that link. Resolves once it has. */
    dropReplyTo(pattern: string | RegExp) {
      return new Promise<void>((dropped) => {
        traps.add({
          pattern,
          spring(link) {
            link.dropped = dropped
          },
        })
      })
    },
    /** Holds the next matching request, and all behind it on that link. Resolves once one is held, unless `signal` aborts first. */
    hold(pattern: string | RegExp, signal?: AbortSignal, on?: Link) {
      return new Promise<Held>((held) => {
        const { opened, open } = gate()
        const trap: Trap = {
          pattern,
          on,
          spring(link, request) {
            const dropReply = () =>
              new Promise<void>((dropped) => {
                link.dropped = dropped
                open()
              })
            held({ request, link, release: open, dropReply })
            return opened
          },
        }
        traps.add(trap)
        signal?.addEventListener('abort', () => traps.delete(trap))
      })
    },
    /** Passes each piece of every reply through `edit`, until this is called with nothing. */
    rewriteReplies(edit?: (reply: string) => string) {
      edits.reply = edit
    },
    rewriteRequests(edit?: (request: string) => string) {
      edits.request = edit
    },
    async stop() {
      refuse()
      endSilence()
    },
  }
}

function gate() {
  let open = () => {}
  const opened = new Promise<void>((resolve) => {
    open = resolve
  })
  return { opened, open }
}

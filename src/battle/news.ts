import type { Verdict } from '../engine/verdict.js'

/** What nodes tell each other on a battle's channel. Any of it may be lost. */
export type News =
  | { readonly type: 'segment'; readonly position: number; readonly body: string }
  | { readonly type: 'closed'; readonly verdict: Verdict }
  | { readonly type: 'paid'; readonly players: readonly string[] }
  | { readonly type: 'parked' }
  /** Tells a writer that it is not alone in the battle. */
  | { readonly type: 'listening'; readonly node: string }

// A segment is JSON already, so it travels behind its position instead of being escaped again.

export function encodeNews(news: News): string {
  return news.type === 'segment' ? `${news.position} ${news.body}` : JSON.stringify(news)
}

export function decodeNews(text: string): News {
  if (text.startsWith('{')) return JSON.parse(text)
  const space = text.indexOf(' ')
  return { type: 'segment', position: Number(text.slice(0, space)), body: text.slice(space + 1) }
}

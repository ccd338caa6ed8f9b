import { RulesFault } from './rules-fault.js'

const USE_DICE = 'battle.random()'
const USE_CLOCK = 'battle.nowMs'

/**
 * Runs `work` and throws if it read the process's clock or randomness, naming the line. The globals are
 * replaced only while `work` runs, and as it is synchronous no other code can see that.
 */
export function withoutAmbient<T>(during: string, work: () => T): T {
  const uses: { call: string; instead: string; stack?: string }[] = []
  const watch = (call: string, instead: string): ProxyHandler<CallableFunction & NewableFunction> => {
    const note = (trap: CallableFunction): void => {
      if (uses.length > 0) return
      uses.push({ call, instead })
      Error.captureStackTrace(uses[0] as object, trap)
    }
    return {
      apply: function apply(target, self, args) {
        note(apply)
        return Reflect.apply(target, self, args)
      },
      construct: function construct(target, args, newTarget) {
        if (args.length === 0) note(construct)
        return Reflect.construct(target, args, newTarget)
      },
    }
  }
  const restores = [
    replace(Math, 'random', watch('Math.random()', USE_DICE)),
    replace(crypto, 'randomUUID', watch('crypto.randomUUID()', USE_DICE)),
    replace(crypto, 'getRandomValues', watch('crypto.getRandomValues()', USE_DICE)),
    replace(performance, 'now', watch('performance.now()', USE_CLOCK)),
    replace(Date, 'now', watch('Date.now()', USE_CLOCK)),
    replace(globalThis, 'Date', watch('new Date()', USE_CLOCK)),
  ]
  let result: T
  try {
    result = work()
  } finally {
    for (const restore of restores) restore()
  }
  const [use] = uses
  if (!use) return result
  const place = use.stack?.split('\n')[1]?.trim()
  throw new RulesFault(`${during}: the rules called ${use.call} ${place}. Use ${use.instead} instead.`)
}

function replace(
  owner: object,
  key: string,
  handler: ProxyHandler<CallableFunction & NewableFunction>,
): () => void {
  const own = Object.getOwnPropertyDescriptor(owner, key)
  const value = new Proxy(Reflect.get(owner, key), handler)
  Object.defineProperty(owner, key, { value, configurable: true, writable: true })
  return () => (own ? Object.defineProperty(owner, key, own) : Reflect.deleteProperty(owner, key))
}

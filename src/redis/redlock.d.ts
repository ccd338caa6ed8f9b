// redlock 4 ships no types. This is the part of it that mutex.ts uses.
declare module 'redlock' {
  export default class Redlock {
    constructor(clients: readonly unknown[], options: { retryCount: number })
    on(event: 'clientError', listener: (error: Error) => void): this
    lock(key: string, ttlMs: number): Promise<{ unlock(): Promise<void> }>
  }
}

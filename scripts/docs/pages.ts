import { ERROR_CODES, type ErrorCode } from '../../src/protocol/error-codes.js'
import { settingsSchema, variableOf } from '../../src/runtime/settings.js'

function table(head: string[], rows: unknown[][]): string {
  const line = (cells: unknown[]): string => `| ${cells.join(' | ')} |`
  return [line(head), `|${'---|'.repeat(head.length)}`, ...rows.map(line)].join('\n')
}

function settingsPage(): string {
  const rows = Object.entries(settingsSchema.shape).map(([name, schema]) => {
    if (!schema.description) throw new Error(`The setting ${name} needs a description.`)
    const fallback = schema.safeParse(undefined).data
    return [`\`${variableOf(name)}\``, fallback === undefined ? '' : `\`${fallback}\``, schema.description]
  })
  return `<!-- Made by \`npm run docs\` from src/runtime/settings.ts. -->
# Settings

Each variable is also an option of [\`createServer\` and the config file](../guides/embedding.md), which win over the
environment: \`LASTHIT_MYSQL_URLS\` is \`mysqlUrls\`. A node names every missing or wrong setting at once, and does not
start. [Deployment](../guides/deployment.md) explains the stores' URLs, and [Limits](limits.md) what happens past a limit.

- Add \`_FILE\` to any name to read the value from a file. White space around a value is dropped, except in the variable
  \`LASTHIT_TOKEN_SECRET\`.
- A value in quotes, or with an unfilled \`$(NAME)\`, is refused. So is a slightly misspelt name; any other unknown name is logged.
- The variables that Kubernetes sets for a Service named \`lasthit\` are ignored.

${table(['Variable', 'Default', 'Meaning'], rows)}
`
}

function errorsPage(): string {
  const codes = Object.entries(ERROR_CODES)
  const plain = (place: ErrorCode['in']): string =>
    table(
      ['Code', 'Meaning'],
      codes
        .filter(([, error]) => error.in === place && !(place === 'command' && error.http))
        .map(([code, { meaning }]) => [`\`${code}\``, meaning]),
    )
  const onSockets = codes
    .filter(([, { close }]) => close)
    .map(([code, { close, http, meaning }]) => [`\`${code}\``, close, http, meaning])
  const httpOnly = codes
    .filter(([, { close, http }]) => http && !close)
    .map(([code, { http, meaning }]) => [`\`${code}\``, http, meaning])
  return `<!-- Made by \`npm run docs\` from src/protocol/error-codes.ts. -->
# Error codes

An error has a \`code\` for your program, and usually a \`message\` that names the cause.

## Sockets and HTTP

A socket gets an \`error\` message, then the close code. Do not reconnect after 4400 to 4499, 1007 or 1009; reconnect
after any other. A mode that refuses a player closes with 4403 and a code of its own.

An HTTP error is \`{"error": {"code", "message"}}\`. After a 500 or 503 a write may have happened:
[send it again](api.md#retries).

${table(['Code', 'Close', 'HTTP', 'Meaning'], onSockets)}

## HTTP only

${table(['Code', 'HTTP', 'Meaning'], httpOnly)}

## Acks

The action is refused, and the connection stays open. Your own rules may add codes.

${plain('ack')}

## The client library

${plain('client')}

## Commands and start-up

A command can also give the codes above.

${plain('command')}
`
}

/** The pages of the manual that are made from the source, by their paths. */
export function generatedPages(): Record<string, string> {
  return { 'docs/reference/settings.md': settingsPage(), 'docs/reference/errors.md': errorsPage() }
}

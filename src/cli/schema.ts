import { Argument, Command } from 'commander'
import { apiRoutes } from '../api/routes.js'
import { SCHEMA_NAMES, type SchemaName, schemaDocument } from '../api/schema-routes.js'
import type { Services } from '../api/services.js'
import { printJson } from './print.js'

export function schemaCommand(): Command {
  return new Command('schema')
    .description(
      "print the API's OpenAPI document, or a JSON Schema of the socket protocol or a built-in mode",
    )
    .addArgument(new Argument('<name>').choices(SCHEMA_NAMES))
    .action((name: SchemaName) => {
      // Routes pick their services out at once, but call on them only to handle a request, and none is handled here.
      const absent: object = new Proxy({}, { get: () => absent })
      printJson(schemaDocument(name, apiRoutes(absent as Services)))
    })
}

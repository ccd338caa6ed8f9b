import { execFile } from 'node:child_process'
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { scratchFolder } from './stores.js'

export type Certificates = Awaited<ReturnType<typeof createCertificates>>

const opensslConfig = (names: string) => `
[req]
distinguished_name = name
[name]
[authority]
basicConstraints = critical, CA:TRUE
keyUsage = critical, keyCertSign
[server]
${names && `subjectAltName = ${names}`}
extendedKeyUsage = serverAuth, clientAuth
`

/** A throwaway authority, and a certificate from it for these names. Needs openssl. */
export async function createCertificates(names = 'IP:127.0.0.1, DNS:localhost', commonName = 'test-store') {
  const { dir, remove } = await scratchFolder()
  const openssl = (args: string) => promisify(execFile)('openssl', args.split(' '), { cwd: dir })
  const request = 'req -config openssl.cnf -newkey rsa:2048 -nodes'
  await writeFile(join(dir, 'openssl.cnf'), opensslConfig(names))
  await openssl(`${request} -x509 -days 2 -extensions authority -subj /CN=test-ca -keyout ca.key -out ca.pem`)
  await openssl(`${request} -subj /CN=${commonName} -keyout server.key -out server.csr`)
  await openssl(
    'x509 -req -in server.csr -days 2 -CA ca.pem -CAkey ca.key -set_serial 1 -extfile openssl.cnf -extensions server -out server.pem',
  )
  const caPath = join(dir, 'ca.pem')
  const certPath = join(dir, 'server.pem')
  const keyPath = join(dir, 'server.key')
  return {
    /** The authority's certificate, as PEM text. */
    ca: await readFile(caPath, 'utf8'),
    caPath,
    certPath,
    keyPath,
    /** For `startRedis({ args })`: TLS on `tlsPort`, beside the plain port that the handle's `url` names. */
    redisArgs: (tlsPort: number) =>
      Object.entries({
        '--tls-port': String(tlsPort),
        '--tls-cert-file': certPath,
        '--tls-key-file': keyPath,
        '--tls-ca-cert-file': caPath,
        '--tls-auth-clients': 'no',
      }).flat(),
    /** For `startMysql({ args })`. To refuse plain logins, then run `SET GLOBAL require_secure_transport = ON`. */
    mysqlArgs: [`--ssl-ca=${caPath}`, `--ssl-cert=${certPath}`, `--ssl-key=${keyPath}`],
    remove,
  }
}

import http from 'k6/http'
import { API_KEY, BASE_URL } from './settings.js'

/** `name` groups the requests in k6's metrics, which would otherwise get a series for every ID. */
function paramsFor(name, headers) {
  return {
    headers: { authorization: `Bearer ${API_KEY}`, 'content-type': 'application/json', ...headers },
    tags: { name },
  }
}

function bodyOf(response) {
  if (response.status === 200 || response.status === 201) return response.json()
  const { method, url } = response.request
  throw new Error(`${method} ${url} gave ${response.status}: ${response.body ?? response.error}`)
}

/** Sends `[path, body]` pairs, several at once, and returns the answers. */
export function callEach(name, method, requests, headers) {
  const requestOf = ([path, body]) => [
    method,
    `${BASE_URL}/v1/${path}`,
    body ? JSON.stringify(body) : null,
    paramsFor(name, headers),
  ]
  return http.batch(requests.map(requestOf)).map(bodyOf)
}

export function call(name, method, path, body) {
  return callEach(name, method, [[path, body]])[0]
}

export function createBattle({ id, request }) {
  call('create', 'PUT', `battles/${id}`, request)
}

export function readBattle(id) {
  return call('battle', 'GET', `battles/${id}`)
}

export function readInventories(players) {
  const requests = players.map((id) => [`players/${id}/inventory`])
  return callEach('inventory', 'GET', requests).map(({ items }) => items)
}

/** Null until the round is paired. */
export function readRound(event, round) {
  const params = { ...paramsFor('round'), responseCallback: http.expectedStatuses(200, 404) }
  const response = http.get(`${BASE_URL}/v1/events/${event}/rounds/${round}`, params)
  return response.status === 404 ? null : bodyOf(response)
}

import http from 'k6/http'
import { API_KEY, BASE_URL } from './settings.js'

/** `name` groups the requests in k6's metrics, which would otherwise get a series for every ID. */
function paramsFor(name) {
  return {
    headers: { authorization: `Bearer ${API_KEY}`, 'content-type': 'application/json' },
    tags: { name },
  }
}

function bodyOf(response) {
  if (response.status === 200 || response.status === 201) return response.json()
  const { method, url } = response.request
  throw new Error(`${method} ${url} gave ${response.status}: ${response.body ?? response.error}`)
}

export function createBattle({ id, request }) {
  bodyOf(http.put(`${BASE_URL}/v1/battles/${id}`, JSON.stringify(request), paramsFor('create')))
}

export function readBattle(id) {
  return bodyOf(http.get(`${BASE_URL}/v1/battles/${id}`, paramsFor('battle')))
}

export function readInventories(players) {
  const requestOf = (id) => ['GET', `${BASE_URL}/v1/players/${id}/inventory`, null, paramsFor('inventory')]
  return http.batch(players.map(requestOf)).map((response) => bodyOf(response).items)
}

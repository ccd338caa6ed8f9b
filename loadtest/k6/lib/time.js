/** k6's own `sleep` would freeze every socket of the virtual user. */
export function sleepUntil(at) {
  return new Promise((resolve) => setTimeout(resolve, Math.max(0, at - Date.now())))
}

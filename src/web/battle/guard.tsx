import type { ComponentChildren, VNode } from 'preact'
import { useErrorBoundary } from 'preact/hooks'

/** A studio's view may only resemble a built-in one. */
export function Guard({
  fallback,
  children,
}: {
  fallback: ComponentChildren
  children: ComponentChildren
}): VNode {
  const [error] = useErrorBoundary()
  return <>{error ? fallback : children}</>
}

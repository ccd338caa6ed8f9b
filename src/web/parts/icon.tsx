import type { VNode } from 'preact'

const PATHS = {
  bolt: 'M14 2 5 14h6l-1 8 9-12h-6z',
  crown: 'M3 7l5 4 4-7 4 7 5-4-2 12H5z',
  cross: 'M6 6l12 12M18 6 6 18',
  check: 'M4 13l5 5L20 7',
  clock: 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2',
  away: 'M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM6.5 17.5l11-11',
  up: 'M6 12l6-6 6 6M6 19l6-6 6 6',
  down: 'M6 5l6 6 6-6M6 12l6 6 6-6',
  back: 'M14 5l-7 7 7 7',
  forward: 'M10 5l7 7-7 7',
  undo: 'M9 4 4 9l5 5M4 9h10a5.5 5.5 0 0 1 0 11h-3',
  search: 'M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5 21 21',
  play: 'M8 5v14l11-7z',
  pause: 'M8 5v14M16 5v14',
  screen: 'M3 5h18v11H3zM8 20h8',
  alert: 'M12 3 2 20h20zM12 10v4M12 17v.1',
  key: 'M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM11.5 12.5 20 4M16 8l3 3',
  swords: 'M4 4l13 13M20 4 7 17M14 19l5-5M10 19l-5-5M17 17l3 3M7 17l-3 3',
  people: 'M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4 21c1-7 15-7 16 0',
  flag: 'M5 21V4h14l-3 4.5 3 4.5H5',
  table: 'M3 5h18v14H3zM3 10h18M10 5v14',
  gift: 'M4 9h16v12H4zM12 9v12M12 9C5 9 7 0 12 8c5-8 7 1 0 1',
  pulse: 'M2 12h5l3-8 4 16 3-8h5',
  list: 'M4 6h16M4 12h16M4 18h10',
  download: 'M12 4v11M7 11l5 5 5-5M5 20h14',
}

export type IconName = keyof typeof PATHS

/** Drawn, since a glyph would depend on the viewer's fonts. It always stands beside words. */
export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  )
}

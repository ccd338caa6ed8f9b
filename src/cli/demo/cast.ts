const NAMES =
  'Aoi Bram Cleo Dario Edda Finn Greta Hugo Iris Juno Kai Lena Milo Nora Otto さくら ひろと ゆい 蓮 陽菜'.split(
    ' ',
  )
const TITLES = ['the Bold', 'the Swift', 'the Wise', 'the Grim', 'the Lucky']

export interface Bot {
  readonly id: string
  readonly name: string
  readonly attack: number
}

/** The demo's 100 players, the same each time, so that their inventories grow from one run to the next. */
export const BOTS: readonly Bot[] = TITLES.flatMap((title, row) =>
  NAMES.map((name, column) => {
    const number = row * NAMES.length + column + 1
    // Alternate bots join each guild, so each pair shares its strength.
    return { id: `bot-${number}`, name: `${name} ${title}`, attack: 70 + ((Math.ceil(number / 2) * 37) % 61) }
  }),
)

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { clanBoss } from '../../examples/clan-boss/clan-boss.js'
import { raid, z } from '../../src/rules/index.js'
import { workbook } from '../spreadsheets/support.js'
import { check, checkDir, SAMPLE } from './support.js'

const starting = (lines) => lines.map((line) => expect.stringContaining(line))

async function configOf(files, rules = []) {
  const { catalog, faults } = await check(files, rules)
  expect(faults).toEqual([])
  return catalog.bosses[0].config
}

it('turns the sample into configs with skills, phases, counter-attacks and weighted drops', async () => {
  const { catalog, faults, notes } = await checkDir(SAMPLE)
  expect([...faults, ...notes]).toEqual([])
  expect(catalog.bosses.map(({ config }) => config.name)).toEqual([
    '八岐大蛇',
    '九尾の狐',
    '河童',
    '関ヶ原の戦い',
  ])
  const { config } = catalog.bosses[1]
  expect(config.skills).toEqual({ heal: { amount: 400 }, buff: { percent: 40 }, revive: {} })
  expect(config.counter).toEqual({ damage: 350, targets: 5, afterMs: 3000 })
  expect(config.phases[1]).toEqual({
    name: '殺生石',
    hpPercent: 20,
    blast: 500,
    guardPercent: 40,
    counterPercent: 150,
  })
  expect(config.rewards.participation.map(({ weight }) => weight)).toEqual([undefined, 5, 45, 50])
})

it("reads the files on the catalog's page as the page says", async () => {
  const page = readFileSync(join(SAMPLE, '../docs/guides/catalog.md'), 'utf8')
  const blocks = [...page.matchAll(/^`(\w+\.\w+)`:\n\n```\w+\n(.*?)^```$/gms)].map(([, name, text]) => [
    name,
    text,
  ])
  const { 'bosses.json': json, ...csv } = Object.fromEntries(blocks)
  const { 'bosses.csv': _, ...tables } = csv
  expect(await configOf({ ...tables, 'bosses.json': json })).toEqual(await configOf(csv))
})

it('reads a cost from a table of items, and refuses one that is left to chance', async () => {
  const bosses = 'id,hp,skills.elixir,costs.host,costs.elixir\nkappa,500,yes,summon,flask'
  const rewards = 'id,item,amount,weight\nsummon,stamina,50,\nsummon,cucumber,2,\nflask,elixir,1,'
  expect((await configOf({ 'bosses.csv': bosses, 'rewards.csv': rewards })).costs).toEqual({
    host: [
      { item: 'stamina', amount: 50 },
      { item: 'cucumber', amount: 2 },
    ],
    elixir: [{ item: 'elixir', amount: 1 }],
  })
  const { faults } = await check({ 'bosses.csv': bosses, 'rewards.csv': `${rewards}5` })
  expect(faults).toEqual([expect.stringMatching(/rewards.csv.*4.*weight/)])
})

it('reads tickMs within its bounds, and leaves the column to a mode that has such a field', async () => {
  const bosses = (tickMs) => ({ 'bosses.csv': `id,hp,Tick ms\noni,5,${tickMs}` })
  expect((await check(bosses(200))).catalog.bosses).toEqual([
    { id: 'oni', rules: 'raid', tickMs: 200, config: { hp: 5 } },
  ])
  expect((await check(bosses(5))).faults).toEqual(starting(['row 2, column Tick ms']))
  const poison = { ...raid, name: 'poison', config: raid.config.safeExtend({ tickMs: z.int() }) }
  const own = await check({ 'bosses.csv': 'id,rules,hp,tickMs\noni,poison,5,5000' }, [poison])
  expect(own.catalog.bosses).toEqual([{ id: 'oni', rules: 'poison', config: { hp: 5, tickMs: 5000 } }])
})

it('reads what a German Excel saves under the name that Google Sheets gives it', async () => {
  const files = {
    'Season 2 - Bosses.csv':
      '\uFEFFBosse;;\r\n;;\r\nID;HP;Crit Chance;Crit Multiplier;Skills Buff Percent;Notes\r\n007;1.200.000;7,1%;1,5;30%;x\r\n;;;;;a remark alone\r\n',
    '~$Bosses.csv': 'a lock file',
  }
  const config = { hp: 1_200_000, critChance: 0.071, critMultiplier: 1.5, skills: { buff: { percent: 30 } } }
  expect((await check(files)).catalog.bosses).toEqual([{ id: '007', rules: 'raid', config }])
})

it('reads .xlsx and .tsv under a row of labels, and stores CSV that means the same', async () => {
  const rows = [
    ['ID', '名前', 'HP', 'フェーズ'],
    ['id', 'name', 'hp', 'phases'],
    ['oni', '鬼', 1200, 'p'],
  ]
  const { catalog } = await check({
    'bosses.xlsx': workbook({ Sheet1: rows }),
    'phases.tsv': 'id\tname\thpPercent\np\t激昂, 一\t50',
    'Season 2.xlsx': 'what they were exported from',
  })
  const phases = [{ name: '激昂, 一', hpPercent: 50 }]
  expect(catalog.bosses).toEqual([{ id: 'oni', rules: 'raid', config: { name: '鬼', hp: 1200, phases } }])
  const stored = Object.fromEntries(catalog.files.map(({ name, text }) => [name, text]))
  expect(Object.keys(stored)).toEqual(['bosses.csv', 'phases.csv'])
  expect((await check(stored)).catalog).toEqual(catalog)
})

it('keeps the digest that 0.1.0 gave the same files', async () => {
  const dump = readFileSync(join(SAMPLE, '../test/format-1/stored/shard-0.sql'), 'utf8')
  const [, digest, json] = /^\(1,'(\w{16})','(\[\{"name":"bosses.*?\])','/m.exec(dump)
  const files = JSON.parse(json.replace(/\\(.)/g, '$1')).map(({ name, text }) => [name, text])
  expect((await check(Object.fromEntries(files))).catalog.digest).toBe(digest)
})

it('lets "no" switch a skill or the counter-attack off, whatever its other cells hold', async () => {
  const files = { 'bosses.csv': 'id,hp,counter.damage,counter,skills.heal\na,1,50,no,TRUE' }
  expect(await configOf(files)).toEqual({ hp: 1, skills: { heal: {} } })
})

it('reports every fault at once, each once, by file, row and column', async () => {
  const { catalog, faults } = await check({
    'bosses.csv': [
      'id,rules,HP,durationMs,phases,rewards.winner,rewards.top,helth,skills.heal,name',
      'a,,1.23457E+11,0,rising,drops',
      'a,,lots,,nowhere,drops,plain',
      ',,-5,,,,,9',
      'b,riad',
      'c,guild-war,1,,rising',
      'd,guild-war,1,,,,,,no',
      'e,,1,,,,,,maybe,#REF!',
    ].join('\n'),
    'phases.csv': 'id,name,hpPercent\nrising,one,20\nrising,two,60\nspare,,100',
    'rewards.csv': [
      'id,item,amount,weight',
      'drops,gem,1,0',
      'drops,gem,1,-3',
      'drops,,,0.5',
      'drops,1.2E+15,1',
      'plain,gem,1',
      'plain,gem,1.0',
      'unused,gem',
      ',gem,1',
    ].join('\n'),
  })
  expect(catalog).toBeNull()
  expect(faults).toEqual(
    starting([
      'bosses.csv, row 2, column HP: 1.23457E+11 is an exponent',
      'bosses.csv, row 2, column durationMs: Too small',
      'bosses.csv, row 3, column id: "a" is a duplicate of row 2',
      'bosses.csv, row 3, column HP: "lots" is not a number',
      'bosses.csv, row 3, column phases: names "nowhere", but phases.csv has no such ID',
      'bosses.csv, row 4, column id: is missing',
      'bosses.csv, row 4, column helth: is not a field of raid',
      'bosses.csv, row 4, column HP: Too small',
      'bosses.csv, row 5, column rules: riad is not among raid 1, guild-war 1',
      'bosses.csv, row 6, column phases: is not a field of guild-war',
      "bosses.csv, row 7, column skills.heal: can't be switched off in guild-war",
      'bosses.csv, row 8, column name: #REF! is a formula that failed',
      'bosses.csv, row 8, column skills.heal: "maybe" is neither yes nor no',
      'phases.csv, row 2, column id: each hpPercent must be lower',
      'phases.csv, row 4, column name: is missing',
      'phases.csv, row 4, column hpPercent: Too big',
      'rewards.csv, row 2, column weight: Too small',
      'rewards.csv, row 3, column weight: Too small',
      'rewards.csv, row 4, column weight: 0.5 is not a whole number',
      'rewards.csv, row 5, column item: 1.2E+15 is an exponent',
      'rewards.csv, row 6, column maxRank: is missing',
      'rewards.csv, row 7: is a duplicate of row 6',
      'rewards.csv, row 7, column maxRank: is missing',
      'rewards.csv, row 8, column amount: is missing',
      'rewards.csv, row 9, column id: is missing',
    ]),
  )
})

it('says how to save Shift_JIS again, and does not blame the bosses that name its tables', async () => {
  const rewards = Buffer.from('id,item,amount\nt,\x97\xb3,1', 'latin1')
  const { faults } = await check({ 'bosses.csv': 'id,hp,rewards.winner\na,1,t', 'rewards.csv': rewards })
  expect(faults).toEqual(
    starting(['rewards.csv, row 2: is not UTF-8 text. In Excel, choose Save As and the type "CSV UTF-8"']),
  )
})

it.each([
  [{ 'bosses.csv': 'id,hp\na,' }, 'row 2, column hp: is missing'],
  [{ 'bosses.csv': 'id,hp\na,1\nTotal,1' }, 'row 3, column id: looks like a row of totals'],
  [
    { 'bosses.csv': 'id,hp,phases\na,1,p', 'phases.csv': 'id,name,hpPercent\np,x,50\nＰ,y,20' },
    'phases.csv, row 3, column id: "Ｐ" is spelt "p" above',
  ],
  [{ 'bosses.csv': 'id,hp,cooldownMs\na,1,000' }, 'row 2, column hp: 1,000 may be one number'],
  [{ 'bosses.csv': 'id,hp,cooldownMs\na,1,500,' }, 'row 2: has more cells than titles'],
  [{}, 'The folder has no bosses.csv'],
  [{ 'bosses.csv': 'id,hp\n' }, 'bosses.csv: has no rows'],
  [
    { 'bosses.csv': 'id,hp\na,1', 'bosses (1).csv': 'id\nb' },
    'bosses (1).csv: is not bosses, phases or rewards',
  ],
  [{ 'bosses.csv': 'id,hp\na,1', 'bosses.json': '[]' }, 'bosses.json: bosses.csv holds the bosses too'],
  [{ 'bosses.csv': 'id,hp,phases\na,1,p' }, 'but there is no phases.csv, .tsv, .xlsx or .json'],
  [{ 'bosses.csv': 'id,version\na,2' }, 'row 2, column version: 2 is not among raid 1'],
  [{ 'bosses.csv': 'a'.repeat(1_100_000) }, 'bosses.csv: may have 1048576 bytes'],
  [{ 'bosses.json': '[{' }, 'bosses.json: is not JSON'],
  [{ 'bosses.json': '{}' }, 'bosses.json: must be an array'],
  [{ 'bosses.json': '['.repeat(50) + ']'.repeat(50) }, 'bosses.json: may nest 16 deep'],
  [{ 'bosses.json': '[{"id": "a", "hp": 1}, null]' }, 'bosses.json, row 2: must be an object'],
  [{ 'bosses.json': '[{"id": "a", "hp": 9007199254740993}]' }, 'bosses.json, row 1, column hp: Too big'],
  [
    { 'bosses.json': '[{"id": "a", "hp": 1, "counter": {"dmg": 1}}]' },
    'row 1, column counter.dmg: is not a field',
  ],
  [{ 'bosses.json': '[{"id": "a", "hp": 1, "__proto__": {"hp": 1}}]' }, 'column __proto__: is not a field'],
])('names what is wrong with folder %#', async (files, fault) => {
  expect((await check(files)).faults).toEqual(starting([fault]))
})

it('stops at bosses that would not fit in a revision', async () => {
  const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join('\n')
  const { faults } = await check({
    'bosses.csv': `id,hp,rewards.winner\n${lines(5000, (n) => `b${n},1,t`)}`,
    'rewards.csv': `id,item,amount\n${lines(100, (n) => `t,${'x'.repeat(120)}${n},1`)}`,
  })
  expect(faults).toEqual(starting(['pass 3145728 bytes']))
})

it('notes a sound table that no boss uses', async () => {
  const { faults, notes } = await check({
    'bosses.csv': 'id,hp\na,1',
    'rewards.csv': 'id,item,amount\nt,gem,1',
  })
  expect({ faults, notes }).toEqual({
    faults: [],
    notes: ['rewards.csv, row 2, column id: no boss uses "t"'],
  })
})

it("takes the columns of a studio's own mode from its schema", async () => {
  const files = {
    'bosses.csv': 'id,rules,laps,bosses,rewards.lastHit\na,clan-boss,4,"[{""name"": ""竜"", ""hp"": 5}]",t',
    'rewards.json': '[{"id": "t", "item": "gem", "amount": 2}]',
  }
  expect(await configOf(files, [clanBoss])).toEqual({
    laps: 4,
    bosses: [{ name: '竜', hp: 5 }],
    rewards: { lastHit: [{ item: 'gem', amount: 2 }] },
  })
})

it("finds what only creating the battle would: the engine's limits, and a set-up that throws", async () => {
  const setup = () => {
    throw new Error('no map')
  }
  const bosses = [
    { id: 'a', rules: 'clan-boss', bosses: [{ name: 'x', hp: 1 }], maxPlayers: 5000 },
    { id: 'b', rules: 'broken', hp: 1 },
  ]
  const { faults } = await check({ 'bosses.json': JSON.stringify(bosses) }, [
    clanBoss,
    { ...raid, name: 'broken', setup },
  ])
  expect(faults).toEqual(starting(["row 1: clan-boss can't set this up: config.maxPlayers", 'no map']))
})

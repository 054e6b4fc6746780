// Seeded tables with realistic column names and values, for measuring header detection.

const split = (text) => text.split(',')
const FIRST_NAMES = split('Ada,Bob,Chen,Dara,Emil,Fatima,Grace,Hugo,Ines,José,Kofi,Lena,Mark,Noor,Olga,Priya,Raj,Zoë')
const LAST_NAMES = split("Smith,Okafor,Müller,Tanaka,O'Brien,Garcia,Novak,Price,Lee,McDonald,Rossi,Khan,Dubois,Berg")
const CITIES = split('Boise,New York,Kansas City,Paris,São Paulo,Lagos,Osaka,Leeds,Graz,Salt Lake City,Pune,Lyon,Cork')
const WORDS = split('apple,bolt,cable,drill,easel,fuse,gasket,hinge,ink,jar,kettle,lamp,mug,nail,oil,pump,rope,saw')

export function createTableGenerator(seed) {
  let state = seed
  const nextInt = (limit) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0
    return Math.floor((state / 2 ** 32) * limit)
  }
  const pick = (items) => items[nextInt(items.length)]
  const repeat = (count, create) => Array.from({ length: count }, (_, index) => create(index))
  const pad = (number, width = 2) => String(number).padStart(width, '0')
  const createCode = (length) => repeat(length, () => String.fromCharCode(65 + nextInt(26))).join('')
  const createDate = () => `${2015 + nextInt(12)}-${pad(1 + nextInt(12))}-${pad(1 + nextInt(28))}`
  const createAmount = () => `${nextInt(5000)}.${pad(nextInt(100))}`
  const defineColumn = (names, createValue) => ({ names: split(names), createValue })

  const textKeys = [
    defineColumn('code,airport,iata,ccy,ticker', () => createCode(3)),
    defineColumn('id,state,st,country code,land', () => createCode(2)),
    defineColumn('name,full name,employee,kunde,patient', () => `${pick(FIRST_NAMES)} ${pick(LAST_NAMES)}`),
    defineColumn('slug,handle,login,term', () => pick(WORDS) + pick(WORDS)),
  ]
  const typedKeys = [
    defineColumn('id,order id,nr,invoice no,pk', (row) => String(1001 + row)),
    defineColumn('sku,ref,ticket,artikel', (row) => `TK-${pad(row, 5)}`),
    defineColumn('uuid,guid,event id', () => repeat(4, () => pad(nextInt(2 ** 32).toString(16), 8)).join('-')),
    defineColumn('email,contact,login', (row) => `${pick(WORDS)}${row}@example.com`),
  ]
  const textColumns = [
    defineColumn('first name,given,vorname,assignee', () => pick(FIRST_NAMES)),
    defineColumn('surname,family,nom,approver', () => pick(LAST_NAMES)),
    defineColumn('city,town,capital,ville,branch', () => pick(CITIES)),
    defineColumn('status,stage,phase', () => pick(split('NEW,PAID,SHIPPED,VOID'))),
    defineColumn('active,is deleted,opt in', () => pick(['true', 'false'])),
    defineColumn('notes,remark,summary', () => pick(['', repeat(1 + nextInt(4), () => pick(WORDS)).join(' ')])),
    defineColumn('product,part,material', () => pick(WORDS)),
    defineColumn('carrier,hub,dest', () => createCode(3)),
  ]
  const typedColumns = [
    defineColumn('amount,net,balance,betrag,q1', createAmount),
    defineColumn('qty,units,visits,score', () => pick(['NULL', ...repeat(9, () => String(nextInt(300)))])),
    defineColumn('date,created at,due,datum', createDate),
    defineColumn('updated at,ts', () => `${createDate()}T${pad(nextInt(24))}:${pad(nextInt(60))}:00Z`),
    defineColumn('phone,tel,mobile', () => `+1 555-${pad(nextInt(10_000), 4)}`),
    defineColumn('year,vintage', () => String(1990 + nextInt(35))),
  ]
  const capitalize = (name) => name.replace(/\b\w/g, (letter) => letter.toUpperCase())
  const nameStyles = [
    (name) => name.replaceAll(' ', '_'),
    (name) => name.replaceAll(' ', '_').toUpperCase(),
    (name) => name.replace(/ (\w)/g, (_, letter) => letter.toUpperCase()),
    capitalize,
  ]
  const pivotLabels = [
    (index) => String(2019 + index),
    (index) => `2026-${pad(index + 1)}-01`,
    (index) => `2026-Q${index + 1}`,
    (index) => String(index + 1),
  ]
  const pickDistinct = (columns, count) => [...new Set(repeat(count, () => pick(columns)))]
  const pickMixed = () => [pick([...typedKeys, ...textKeys]), pick(typedColumns), ...pickDistinct(textColumns, 3)]
  const families = {
    mixed: pickMixed,
    'all text': () => [pick(textKeys), ...pickDistinct(textColumns, 2 + nextInt(4))],
    lookup: () => [pick([...textKeys, ...typedKeys]), pick(textColumns)],
    'one column': () => [pick([...textKeys, ...typedKeys])],
    'uppercase codes': () => [pick(textKeys.slice(0, 2)), ...pickDistinct([textColumns[3], textColumns[7]], 2)],
    pivot: () => {
      const [getLabel, createValue] = [pick(pivotLabels), pick([createAmount, () => String(nextInt(900))])]
      return [pick(textKeys), ...repeat(2 + nextInt(7), (index) => defineColumn(getLabel(index), createValue))]
    },
    pandas: () => pickMixed().map((column, index) => ({ ...column, names: [String(index)] })),
  }

  return {
    families: Object.keys(families),
    /** The first column is the key. */
    createTable(family) {
      const columns = families[family]()
      const applyStyle = family === 'uppercase codes' ? nameStyles[1] : pick(nameStyles)
      return {
        names: columns.map(({ names }) => applyStyle(pick(names))),
        rows: repeat(pick([3, 10, 40, 200, 200]), (row) => columns.map(({ createValue }) => createValue(row))),
      }
    },
  }
}

import { expect, test } from '@jest/globals'
import { structuredPatch } from 'diff'
import * as fc from 'fast-check'
import { extractDiffContent } from '../../../src/planner/change/changed-file.ts'
import { createExcerpt } from '../../../src/planner/change/excerpt.ts'
import { findLexer } from '../../../src/planner/change/file-names.ts'
import { maskSource } from '../../../src/planner/change/masking.ts'
import { createPrompt, formatPrompt } from '../../../src/planner/prompt.ts'
import { planningSchema } from '../../../src/schema/evidence/planning.ts'
import { createWorkspace } from '../../support/workspace.ts'

const maskCode = (extension, code) => maskSource(code, findLexer(`a.${extension}`))
const createCases = (casesByExtension) =>
  Object.entries(casesByExtension).flatMap(([extension, cases]) =>
    cases.map((testCase) => [extension, testCase].flat()),
  )

test.each(
  createCases({
    sql: [
      ["a = 'x' or b = 'O''Neil' or c = 'x' -- it's", 'a = S or b = S or c = S'],
      ["'a\nb' /* c\nd */ e", 'S\nS\n  e'],
      [String.raw`E'a\'b', q'[a'b]', $t$a$$'b$t$, N'a', '\d+', '''', '''a'''`, 'S, S, S, S, S, S, S'],
      ['t."Net", "a", `b.c`, `s3://d`', 't."Net", S, `b.c`, <withheld>'],
      ["a # b 'c'\nd // e\nf", 'a <withheld>\nd <withheld>\nf'],
      ['set a.b=c; -- d; e\nset f=g;\nupdate t set a = b', '<withheld>\n<withheld>\nupdate t set a = b'],
      ["{{ ref('orders') }} {{ var('a', 500) }} {# it's #}x", "{{ ref('orders') }} {{ var(S, N) }}  x"],
      ["{% if a == 'b' %}'{{ ref('c') }}'{% endif %}", '{% if a == S %}S{% endif %}'],
      ["{{ ref('Ada Byron') }}{% set a %}b{% endset %}", '{{ ref(S) }}{% set a %}S{% endset %}'],
      ['cast(a * 1.19 as decimal(18, 2)) + b / 100', 'cast(a * N as decimal(18, 2)) + b / 100'],
      ['a 123-45-6789 b 24-1-31 c 10.0.0.1 d 12/31 e 07', 'a N-N-N b N-N-N c N d N/N e N'],
      ['a 1_000 b 1e6 c 1e-6 d 0x1F e .5 f 101 id_918273', 'a N b N c N d N e N f N id_N'],
      ['use db\nset hivevar:name=Ada', '<withheld>\n<withheld>'],
      ['update t\nset a = b\n/\nc / host', 'update t\nset a = b\n/\nc / host'],
      ["in (1, null, 2, 'a', 3)", 'in (N, null, N, S, N)'],
    ],
    py: [
      [String.raw`a(rb'\'', """b"c""", u"#") # d`, 'a(S, S, S)'],
      [`a(f"{b["c"]:#>{d}} {{", t'{e!r}', f'''{'f'}''')`, 'a(S, S, S)'],
      ['date(85, 1, 31) // b', 'date(N, N, N) // b'],
    ],
    ts: [
      ['a(`b${c(`d`, "}")}e`, /[/"]f/g) // g', 'a(S, S)'],
      ['a! / b.return / (c) / d[0] / e << 1', 'a! / b.return / (c) / d[0] / e << 1'],
      ["const a: Map<B, C> = () => /'/", 'const a: Map<B, C> = () => S'],
    ],
    scala: [[String.raw`a($"net", s"b$"${'${c("d")}'}", """\"""", 'e', 'f) /* /* g */ h */`, 'a($"net", S, S, S, S)']],
    java: [[String.raw`a("""${'\n'}b\"""c""", '"', '\'')`, 'a(S\nS, S, S)']],
    kt: [['a("b${c("d")}", """\\""")', 'a(S, S)']],
    go: [['a(`b\\`, "c")', 'a(S, S)']],
    r: [[`a.b <- r"-(c)"d)-" %in% c('e\nf', 2L) # g`, 'a.b <- S %in% c(S\nS, 2L)']],
  }),
)('%s: %j is masked as %j', (extension, code, expected) => {
  expect(
    maskCode(extension, code)
      .replace(/<string:\d+>/g, 'S')
      .replace(/<number:\d+>/g, 'N'),
  ).toBe(expected)
})

test('equal literals get the same placeholder', () => {
  expect(maskCode('py', "a('b', 'c', 'b', 500)")).toBe('a(<string:1>, <string:2>, <string:1>, <number:3>)')
})

test.each(
  createCases({
    sql: [
      "'a",
      '/* a',
      '$$a',
      '{{ a',
      String.raw`'a\', 'b\'`,
      '/* a /* b */ c */',
      "a # it's\nb'",
      "a--1, 'b\nc'",
      "'''a' b 'c'''",
      "[it's], [a's]",
      'COPY t FROM /* a */ STDIN;\nAda',
      'insert into t format CSV\nAda',
      '\\set a b',
      'PROMPT Ada',
      'connect scott/tiger',
      'begin null; end;\n/\nconnect scott/tiger',
      'set echo on\nconnect scott/tiger@db',
      'set echo on\nremark Ada',
      'whenever sqlerror exit\ndefine name = Ada',
      'insert into t format LineAsString\nAda',
      'alter user a identified by "b" replace c',
      'create user a as password = b',
      'create user a identified by b',
      'DELIMITER $$\na $$',
      `{{ "'" }}a{{ "'" }}`,
      '{% raw %}a{% endraw %}',
      "'{% if a %}'{% else %}b'{% endif %}'",
      "-- a\r'b\nc",
    ],
    py: ["'a\nb'", '`a`', '!echo a', 'f"{a"'],
    tsx: ['a = <b>text</b>', 'if (a) /b/.test(c)', '{} /a/', 'a++ /b/ c', 'let a\n/b/.test(c)', '`${'.repeat(9999)],
    scala: ['val a = <b>text</b>'],
    java: [String.raw`a(\u0022b\u0022)`],
    r: ['r"(a"'],
  }).map(([extension, code]) => [extension, code.slice(0, 50), code]),
)('%s: %j is unsupported', (extension, _, code) => {
  expect(maskCode(extension, code)).toBeUndefined()
})

test.each(['a.sh', 'a.rb', 'a.php', 'a.rs', 'a.py.j2', 'a.sql.tpl'])('%s has no lexer', (path) => {
  expect(findLexer(path)).toBeUndefined()
})

test.each([
  "'''' ",
  '{{a}}',
  '1,',
  ' ',
  '\n',
  '# ',
  '/*',
  'a$',
  '/[',
  '{% set a ',
  '"a" ',
  '1-',
  'set ',
  ';use ',
  '$a',
])('a long repetition of %j takes linear time', (unit) => {
  const start = process.cpuUsage()
  for (const extension of ['sql', 'py', 'ts', 'scala', 'r']) maskCode(extension, unit.repeat(200_000 / unit.length))
  expect(process.cpuUsage(start).user).toBeLessThan(5_000_000)
})

/** Per language: the opening and closing delimiter of a token, and the fragments that are invalid inside it. */
const BLOCK_COMMENT = ['/* ', ' */', /\*\//]
const NESTED_COMMENT = ['/* /* */ ', ' */', /\*/]
const LINE_STRING = ['"', '"', /^["\n]/]
const TOKENS = {
  sql: [
    ["'", "'", /'/],
    ["'a\\'", "'", /'/],
    ["'\\', '", "'", /'/],
    ['"', '"', /"/],
    ["E'\\'", "'", /'/],
    ["q'[", "]'"],
    ['$t$', '$t$'],
    ["'''", "'''"],
    ['-- ', '\n', /\n/],
    ['# ', '\n', /\n/],
    ['// ', '\n', /\n/],
    ['{# ', ' #}'],
    ['{{ a("', '") }}', /^"/],
    BLOCK_COMMENT,
    NESTED_COMMENT,
  ],
  py: [LINE_STRING, ['r"""', '"""'], ["'''", "'''"], ['# ', '\n', /\n/], ['f"{a["', '"]}"', /^["\n]/]],
  ts: [
    LINE_STRING,
    ['`', '`', /`/],
    ['`${`', '`}`', /`/],
    ['/', '/', /[/\n]/],
    ['<a>', '</a>'],
    ['// ', '\n', /\n/],
    BLOCK_COMMENT,
  ],
  scala: [LINE_STRING, ['"""', '"""'], ['s"${a("', '")}"', /^["\n]/], NESTED_COMMENT],
  java: [LINE_STRING, ['"""\n', '"""'], BLOCK_COMMENT],
  kt: [LINE_STRING, ['"""', '"""'], NESTED_COMMENT],
  go: [LINE_STRING, ['`', '`', /`/], BLOCK_COMMENT],
  r: [
    ['"', '"', /^"/],
    ['r"--(', ')--"'],
    ['# ', '\n', /\n/],
  ],
}
const FRAGMENTS = ['\n', '\n', '\n', '\n', ' ', "'", '"', '\\"', '`', '--', '#', '//', '/*', '*/', '$$', ';', '}']
const NUMBERS = ['918273', '91_82_73', '91.8273', '91-82-73', '[91, 82, 73]', '0x918273']

function generateStatement(extension) {
  const token = fc
    .tuple(fc.constantFrom(...TOKENS[extension]), fc.array(fc.constantFrom(...FRAGMENTS), { maxLength: 6 }))
    .map(([[opening, closing, invalid], fragments]) => {
      const content = fragments.filter((fragment) => !invalid?.test(fragment)).map((fragment) => `${fragment} MARK `)
      return `${opening}MARK ${content.join('')}${closing}`
    })
  return fc.oneof(token, token, fc.constantFrom(...NUMBERS)).map((value) => `net_amount(${value});\n`)
}

test.each(Object.keys(TOKENS))('%s: no planted value in a random hunk reaches the prompt', async (extension) => {
  const space = createWorkspace()
  const path = `job.${extension}`
  const toolClient = { listFunctionTools: () => [], createPlanSchema: () => ({}) }
  const options = {
    config: { sourcePaths: [], directory: space.dir },
    sendLiterals: false,
    redactSecrets: (text) => text,
  }
  const statement = generateStatement(extension)
  const edits = fc.array(fc.tuple(statement, fc.option(statement, { freq: 2 })), { minLength: 1, maxLength: 4 })
  let shownCount = 0
  const property = fc.asyncProperty(
    edits,
    fc.nat(3),
    fc.nat(2),
    fc.nat(3),
    async (pairs, context, skipCount, treeIndex) => {
      const oldText = pairs.map(([before]) => before).join('')
      const newText = `${pairs.map(([before, after]) => after ?? before).join('')}done;\n`
      const { hunks } = structuredPatch(path, path, oldText, newText, '', '', { context })
      const formatRange = (start, count) => `${count === 0 ? start - 1 : start},${count}`
      const diff = hunks
        .slice(skipCount === 2 && hunks.length > 1 ? 1 : 0)
        .map(({ oldStart, oldLines, newStart, newLines, lines }) =>
          [`@@ -${formatRange(oldStart, oldLines)} +${formatRange(newStart, newLines)} @@ MARK`, ...lines].join('\n'),
        )
        .join('\n')
      space.write(path, [newText, newText, oldText, ''][treeIndex])
      const file = { paths: [path], location: space.path(path), readContent: async () => extractDiffContent(diff) }
      const excerpt = await createExcerpt([file], options)
      shownCount += excerpt.shown.length
      expect(formatPrompt(createPrompt(excerpt, toolClient, false))).not.toMatch(/MARK|91|82|73/)
    },
  )
  await fc.assert(property, { seed: 17, numRuns: 500 })
  expect(shownCount).toBeGreaterThan(50)
})

test('a planning record of 0.7.0 parses', () => {
  const planning = {
    model: 'm',
    endpoint: 'openai',
    replies: 1,
    tool_calls: [],
    tokens: { input: 1, output: 1, total: 2 },
    prompt_sha256: null,
    change: { files: [], withheld: { rows: 1 } },
    kept_scenarios: 0,
  }
  expect(planningSchema.parse(planning)).toEqual(planning)
})

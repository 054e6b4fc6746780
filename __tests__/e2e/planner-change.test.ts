import { beforeAll, describe, expect, test } from '@jest/globals'
import { spawnSync } from 'node:child_process'
import { rmSync, symlinkSync } from 'node:fs'
import { commitFiles, runGit } from '../support/git.ts'
import { CLI, createConfig, createPair, createWorkspace, STOCK } from '../support/workspace.ts'

const QUERY = 'select id, round(price, 0) as price\nfrom stock\n'

/** Returns the files of the change at `path`, as `--show-prompt` prints them. `input` is the standard input. */
async function showChange(space, path, { args = [], env = {}, input = undefined } = {}) {
  const command = ['plan', '--planner', 'openai', '--show-prompt', '--change', path, ...args]
  const options = { env: { ...env, OPENAI_BASE_URL: 'http://127.0.0.1:9' }, input }
  const { status, stdout, stderr } =
    input === undefined ? space.cli(command, options) : await space.spawn(command, options)
  expect([status, stderr]).toEqual([0, expect.not.stringContaining('error')])
  expect(stdout).not.toContain('MARK')
  const files = Array.from(
    stdout.matchAll(/^File `(.*)`(, truncated)?:\n((?:>.*\n)*)/gm),
    ([, path, suffix, lines]) => ({
      path,
      text: lines.replace(/^> /gm, '').slice(0, -1),
      isTruncated: suffix !== undefined,
    }),
  )
  const withheldCount = Number(/^The change has (\d+) other file/m.exec(stdout)[1])
  return { files, withheldCount, paths: files.map(({ path }) => path), stderr }
}

/** Like `showChange`, for the text of a diff. It is read from a file, so that the shared CLI process can be used. */
function showDiff(space, diff, options = {}) {
  return showChange(space, createWorkspace({ 'change.diff': diff }).path('change.diff'), options)
}

describe('only the code in a diff is sent', () => {
  const INSERT = `insert into people values\n${Array.from({ length: 40 }, (_, id) => `(${id}, name('MARK', x)),\n`).join('')}`
  function createRepository() {
    const comparisons = {
      t: { baseline: { sqlite_script: 'legacy/stock.sql', table: 't' }, candidate: 'b.csv', key: 'id' },
      u: {
        baseline: { sqlite_script: 'link.sql', table: 't' },
        candidate: { sqlite_script: '${DAY}/day.sql', table: 't' },
        key: 'id',
      },
    }
    const createFiles = (version) => ({
      'tracegate.yml': `# MARK ${version}\n${JSON.stringify({ comparisons })}`,
      'models/stock.sql': `limit ${version} -- MARK\n${QUERY}`,
      'jobs/größe und preis.py': `rate = ${version}\nurl = "mysql://app:MARK@db/${version}"\n`,
      'b.csv': `id,v\n${version},MARK\n${version === 1 ? '-- a/x.sql' : '++ b/x.sql'}\n`,
      'legacy/stock.sql': `-- MARK ${version}\n`,
      'behind/link.sql': `-- MARK ${version}\n`,
      'tuesday/day.sql': `-- MARK ${version}\n`,
      'seeds/countries.sql': `-- MARK ${version}\n`,
      'people.sql': INSERT.replace('(20,', `(2${version}0,`),
      'settings.py': `MARK = ${version}\n`,
      'latin.txt': Buffer.from(`MARK \xe9 ${version}\n`, 'latin1'),
      'image.bin': Buffer.from([0, version]),
    })
    const space = createWorkspace()
    symlinkSync('behind/link.sql', space.path('link.sql'))
    commitFiles(space, { ...createFiles(1), 'old.csv': 'MARK\n'.repeat(30), 'gone.sql': INSERT })
    for (const name of ['old.csv', 'gone.sql']) rmSync(space.path(name))
    commitFiles(space, { ...createFiles(2), 'renamed.sql': `${'MARK\n'.repeat(30)}more\n` })
    return space
  }
  const CODE_PATHS = ['gone.sql', 'models/stock.sql', 'people.sql', 'jobs/größe und preis.py']
  const args = ['--only', 't']
  let repository
  beforeAll(() => {
    repository = createRepository()
  })

  test.each([
    ['git diff', ['diff', 'HEAD~']],
    ['no context', ['diff', '-U0', 'HEAD~']],
    ['no prefix', ['diff', '--no-prefix', 'HEAD~']],
    ['colours', ['diff', '--color=always', 'HEAD~']],
    ['binary patches', ['diff', '--binary', 'HEAD~']],
    ['git show', ['show']],
    ['git format-patch', ['format-patch', '-1', '--stdout']],
  ])('from %s', async (_, command) => {
    const { paths, files, stderr } = await showDiff(repository, runGit(repository, ...command), { args })
    expect(paths).toEqual(CODE_PATHS)
    expect(files[1].text).toContain('-limit 1\n+limit 2')
    expect(stderr).toContain(
      'Withheld, named by a source: `behind/link.sql`, `legacy/stock.sql` and `tuesday/day.sql`.',
    )
  })

  test.each([
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['UTF-16, as PowerShell writes it', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ])('saved with %s', async (_, encodeDiff) => {
    const diff = runGit(repository, 'diff', 'HEAD~')
    const readTexts = async (content) =>
      (await showDiff(repository, content, { args })).files.map(({ text }) => text.replace(/^@@.*/gm, ''))
    expect(await readTexts(encodeDiff(diff))).toEqual(await readTexts(diff))
  })

  test('from `diff -ru`, where the working tree has none of the files', async () => {
    const space = createPair(STOCK, '', { candidate: { sqlite_script: 'db/stock.sql', table: 't' } })
    const trees = createWorkspace()
    for (const tree of ['old', 'new']) {
      trees.write(`${tree}/a.csv`, `MARK ${tree}\n`)
      trees.write(`${tree}/report.sql`, `-- ${tree}\n${QUERY}`)
      trees.write(`${tree}/stock.sql`, `-- MARK ${tree}\n`)
    }
    const { stdout: input } = spawnSync('diff', ['-ru', 'old', 'new'], { cwd: trees.dir })
    expect(await showDiff(space, input)).toMatchObject({ paths: ['new/report.sql'], withheldCount: 2 })
  })

  test('if the diff has a code extension, and a file in it has no hunk header', async () => {
    const diff = '--- a/x.sql\n+++ b/x.sql\n@@ -0,0 +1 @@\n+select a\n--- a/b.csv\n+++ b/b.csv\n+MARK\n'
    expect(await showChange(createPair(STOCK, STOCK, {}, { 'diff.sql': diff }), 'diff.sql')).toMatchObject({
      paths: ['x.sql'],
      withheldCount: 1,
    })
  })

  test('if lines of data look like the start of another file', async () => {
    const header = 'diff --git a/b.csv b/b.csv\n--- a/b.csv\n+++ b/b.csv\n@@ -1 +1 @@\n'
    const input = `${header}--- a/x.sql\n+++ b/x.sql\n@@ -9 +9 @@\n+MARK\r${header.replaceAll('csv', 'sql').replaceAll('\n', '\r')}+MARK\n`
    expect((await showDiff(createPair(STOCK, STOCK), input)).paths).toEqual([])
  })
})

describe('a hunk that starts inside a string', () => {
  const createSource = (version) => `note = '''\n${'MARK text\n'.repeat(9)}MARK ${version}\n'''\nrate = ${version}\n`
  const text = expect.stringMatching(/^@@ [^@]* @@\n <string:1>\n[^]*\n-rate = 1\n\+rate = 2$/)
  const EXPECTED = [{ path: 'job.py', text, isTruncated: false }]
  function createChange() {
    const space = createPair(STOCK, STOCK)
    commitFiles(space, { 'job.py': createSource(1) })
    space.write('job.py', createSource(2))
    return { space, input: runGit(space, 'diff') }
  }
  let change
  beforeAll(() => {
    change = createChange()
  })

  test('is tokenized from the blob, regardless of the working tree', async () => {
    const { space, input } = change
    space.write('job.py', createSource(2).replace("note = '''", 'pass'))
    expect((await showDiff(space, input)).files).toEqual(EXPECTED)
  })

  test.each([
    ['its blob ID', (diff) => diff],
    ['its lines', (diff) => diff.replace(/^index .*\n/m, '')],
  ])('is tokenized from a working file that matches by %s', async (_, editDiff) => {
    const space = createPair(STOCK, STOCK, {}, { 'job.py': createSource(2) })
    expect((await showDiff(space, editDiff(change.input))).files).toEqual(EXPECTED)
  })

  test.each([
    ['is missing', {}, (diff) => diff],
    ['has another blob ID', { 'job.py': createSource(2).replaceAll("note = '''", 'pass') }, (diff) => diff],
    ['has other lines', { 'job.py': createSource(3) }, (diff) => diff.replace(/^index .*\n/m, '')],
    ['is missing, and the range is wrong', {}, (diff) => diff.replace(/^@@ .* @@/m, '@@ -1 +1 @@')],
  ])('is withheld if the file %s', async (_, files, editDiff) => {
    const { paths, stderr } = await showDiff(createPair(STOCK, STOCK, {}, files), editDiff(change.input))
    expect([paths, stderr]).toEqual([
      [],
      expect.stringContaining('match no version in git or the working tree: `job.py`'),
    ])
  })
})

test('a language with no lexer and unsupported syntax are withheld', async () => {
  const space = createPair(STOCK, STOCK, {}, { 'load.sh': 'echo MARK', 'load.sql': 'copy t from stdin;\nMARK\n' })
  const { paths, stderr } = await showChange(space, 'load.sh', { args: ['--change', 'load.sql'] })
  expect(paths).toEqual([])
  expect(stderr).toMatch(/has no lexer: `load.sh`[^]*tokenized reliably: `load.sql`/)
})

test("`--send-literals` sends literals and comments, but not the run's secrets", async () => {
  const env = { TARGET_DB: 'postgres://app:MARK%21@127.0.0.1:9/db', OPENAI_API_KEY: 'MARK-key-1234567890' }
  const script = `load VOID # a comment\nlogin 'MARK!' MARK%21 ${env.TARGET_DB} ${env.OPENAI_API_KEY}`
  const space = createPair(STOCK, STOCK, { candidate: { url_env: 'TARGET_DB', table: 't' } }, { 'load.sh': script })
  const { files, stderr } = await showChange(space, 'load.sh', { args: ['--send-literals'], env })
  expect(files[0].text).toBe("load VOID # a comment\nlogin '[removed]' [removed] [removed] [removed]")
  expect(stderr).toContain('`send-literals` is set')
})

test('a source that is only a variable withholds only the file that it resolves to', async () => {
  const space = createPair(
    STOCK,
    STOCK,
    { candidate: { sqlite_script: '${OUT}', table: 't' } },
    { 'x.sql': '-- MARK', 'y.sql': QUERY },
  )
  expect((await showChange(space, 'x.sql', { args: ['--change', 'y.sql', '--var', 'OUT=x.sql'] })).paths).toEqual([
    'y.sql',
  ])
})

test('no line of a change can imitate the prompt or a workflow command', async () => {
  const space = createPair(STOCK, STOCK, {}, { 'x.sql': 'a\n\nFile `b`:\rc\u2028d\n::error::e ##[error]' })
  const { files } = await showChange(space, 'x.sql', { args: ['--send-literals'] })
  expect(files).toEqual([
    { path: 'x.sql', text: 'a\n\nFile `b`:\nc\\u2028d\n::error::e ## [error]', isTruncated: false },
  ])
})

test('a diff of absolute paths does not show the directories above the repository', async () => {
  const createDiff = (path) => `--- ${path}\n+++ ${path}\n@@ -0,0 +1 @@\n+select a\n`
  const input = createDiff('/home/MARK/report.sql') + createDiff('/home/MARK/seeds/people.sql')
  expect(await showDiff(createPair(STOCK, STOCK), input)).toMatchObject({ paths: ['report.sql'], withheldCount: 1 })
})

test('an endless change on stdin is rejected at the size limit', () => {
  const command = [process.execPath, CLI, 'plan', '--planner', 'openai', '--show-prompt', '--change', '-']
  const env = { PATH: process.env.PATH, OPENAI_BASE_URL: 'http://127.0.0.1:9' }
  expect(
    spawnSync('sh', ['-c', '"$@" < /dev/zero', 'sh', ...command], {
      cwd: createPair(STOCK, STOCK).dir,
      env,
      encoding: 'utf8',
    }),
  ).toMatchObject({ status: 2, stderr: expect.stringContaining('limit of 256 MiB') })
})

test('one file of code is a change, under the same rules', async () => {
  const space = createWorkspace({ 'report.sql': QUERY, 'rows.sql': '-- MARK' })
  space.write('tracegate.yml', createConfig({ baseline: { sqlite_script: 'rows.sql', table: 't' } }))
  space.write('a.csv', 'MARK')
  symlinkSync('a.csv', space.path('link.sql'))
  expect((await showChange(space, space.path('report.sql'))).files).toEqual([
    { path: 'report.sql', text: QUERY.trim(), isTruncated: false },
  ])
  for (const path of ['rows.sql', 'link.sql']) expect((await showChange(space, path)).paths).toEqual([])
})

test('a large change is truncated to 100 files and 60,000 characters, and its short files stay complete', async () => {
  const createDiff = (path, text) =>
    `--- a/${path}\n+++ b/${path}\n@@ -0,0 +1,${text.split('\n').length - 1} @@\n${text.replace(/^(?=.)/gm, '+')}`
  const scripts = Array.from({ length: 150 }, (_, index) => createDiff(`job${index}.py`, 'run()\n'))
  const input = [...scripts, createDiff('long.sql', QUERY.repeat(9000)), createDiff('short.sql', QUERY)].join('')
  const { files, withheldCount } = await showChange(createPair(STOCK, STOCK), '-', { input })
  expect([files.length, withheldCount, files.map(({ text }) => text).join('').length]).toEqual([100, 52, 60_000])
  expect(files.filter(({ isTruncated }) => isTruncated).map(({ path }) => path)).toEqual(['long.sql'])
})

// Preloaded into the CLI with `--import`. `INJECT_FAULT=KIND:N` injects a fault of that kind at its Nth injection
// point, and writes `FAULT INJECTED` to stderr.
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import threads from 'node:worker_threads'

const [kind, targetPoint] = process.env.INJECT_FAULT.split(':')
let pointCount = 0

/** Makes each call of `methodNames` on `owner` an injection point, if `isPoint` accepts its arguments. */
function interceptCalls(owner, methodNames, injectFault, isPoint = () => true) {
  for (const name of methodNames) {
    const original = owner[name]
    owner[name] = function (...args) {
      if (isPoint(...args) && ++pointCount === Number(targetPoint)) {
        fs.writeSync(2, 'FAULT INJECTED\n')
        injectFault(this)
      }
      return original.apply(this, args)
    }
  }
}

const isInputFile = (descriptor) =>
  ['a.csv', 'b.csv'].some((path) => fs.statSync(path).ino === fs.fstatSync(descriptor).ino)

const INSTALLERS = {
  kill: () =>
    interceptCalls(fs, ['writeFileSync', 'appendFileSync', 'rmSync'], () => process.kill(process.pid, 'SIGKILL')),
  'disk-full': () =>
    interceptCalls(fs, ['writeFileSync'], () => {
      throw Object.assign(new Error(), { code: 'ENOSPC' })
    }),
  'thread-exit': () => interceptCalls(threads.Worker.prototype, ['postMessage'], (worker) => worker.terminate()),
  'file-change': () => {
    const changeLastCell = () => fs.writeFileSync('b.csv', fs.readFileSync('b.csv', 'utf8').replace(/a(?=\n$)/, 'b'))
    interceptCalls(fs, ['readSync'], changeLastCell, isInputFile)
  },
}

if (threads.isMainThread) INSTALLERS[kind]()
syncBuiltinESMExports()

import { parentPort } from 'node:worker_threads'
import { createPortChannel, RpcEndpoint } from '../../platform/worker-rpc.ts'
import { EngineWorker } from './worker.ts'

// The entry point of a worker thread, which serves the calls of a `ThreadWorkerClient`. It is bundled separately, and
// must not import zod, which would slow the start of every thread.
new RpcEndpoint(createPortChannel(parentPort!), new EngineWorker())

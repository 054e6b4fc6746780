import type { ChunkStream } from '../../text/canonical-csv.ts'
import type { RandomAccessFile } from './random-access-file.ts'
import type { Spool } from './spool.ts'

/**
 * Input that can be read only once. It is spooled in the background, so its header can be checked before it ends, and a
 * writer that feeds both sides is never blocked. Closing the spool stops the reading.
 */
export class Pipe {
  private readonly spool: Spool
  private readonly completion: Promise<void>
  private progress = Promise.withResolvers<void>()
  private hasEnded = false

  constructor(input: ChunkStream, spool: Spool) {
    this.spool = spool
    this.completion = this.spoolInput(input)
    // The error is thrown to each reader that reaches it.
    this.completion.catch(() => undefined)
  }

  /** Yields the input from its start, and waits for the bytes that have not arrived yet. */
  async *readChunks(): AsyncGenerator<Buffer> {
    for (let position = 0; ;) {
      if (position < this.spool.size) {
        const chunk = this.spool.readChunk(position)
        position += chunk.length
        yield chunk
      } else if (this.hasEnded) return await this.completion
      else await this.progress.promise
    }
  }

  async waitForFile(): Promise<RandomAccessFile> {
    await this.completion
    return this.spool.toFile()
  }

  private async spoolInput(input: ChunkStream): Promise<void> {
    try {
      for await (const chunk of input) {
        this.spool.appendChunk(chunk)
        this.progress.resolve()
        this.progress = Promise.withResolvers()
      }
    } finally {
      this.hasEnded = true
      this.progress.resolve()
    }
  }
}

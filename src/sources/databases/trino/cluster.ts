import { isDeepStrictEqual } from 'node:util'
import type { Cluster, ClusterJoin, Dataset } from '../../../dataset/dataset.ts'
import type { JoinRequest, Unsupported } from '../../../dataset/push-down.ts'
import type { Source } from '../../../schema/config/source.ts'
import { mapSides, SIDES } from '../../../schema/side.ts'
import { createDatabaseDataset, type SessionContext } from '../common/session.ts'
import { getColumnAlias } from '../common/statement.ts'
import type { TrinoClient } from './client.ts'
import { createJoinLayout } from './join-layout.ts'
import { buildJoinQuery, type JoinRow, type Relation } from './join-query.ts'
import { JoinedRows } from './joined-rows.ts'
import { QueryError } from './protocol.ts'
import { buildTransferSql } from './value-formats.ts'

/** Errors of a join that exceeded the cluster's limits. Streaming each side may still succeed. */
const RESOURCE_LIMIT_ERROR =
  /^(EXCEEDED_(GLOBAL_MEMORY|LOCAL_MEMORY|SPILL)_LIMIT|CLUSTER_OUT_OF_MEMORY|COMPILER_ERROR|QUERY_(TEXT_TOO_LARGE|EXCEEDED_COMPILER_LIMIT|HAS_TOO_MANY_STAGES)|TOO_MANY_ARGUMENTS|GENERIC_INSUFFICIENT_RESOURCES)$/

interface ClusterSide {
  dataset: Dataset
  source: Source
  relation: Relation
  client: TrinoClient
  context: SessionContext
}

/** One side's dataset in a Trino cluster. */
export class TrinoCluster implements Cluster {
  private readonly side: ClusterSide

  constructor(side: ClusterSide) {
    this.side = side
  }

  async join({ cluster: other }: Dataset, request: JoinRequest): Promise<ClusterJoin | Unsupported> {
    if (!(other instanceof TrinoCluster) || !isDeepStrictEqual(this.side.client.address, other.side.client.address))
      return { unsupportedReason: 'the sides do not use one Trino URL' }
    const sides = { baseline: this.side, candidate: other.side }
    const { baseline, candidate } = sides
    const relations = mapSides((side) => sides[side].relation)
    const isInUtc = SIDES.every((side) => (sides[side].source.time_zone ?? 'UTC').toUpperCase() === 'UTC')
    const layout = createJoinLayout(
      mapSides((side) => relations[side].columns),
      request,
      isInUtc,
    )
    const query = 'unsupportedReason' in layout ? layout : buildJoinQuery(relations, layout, request, isInUtc)
    if ('unsupportedReason' in query) return query

    const joined = mapSides((side) => {
      const summed = request.sumColumns.map((column) => column[side])
      return new JoinedRows(side, sides[side].context.spools.createSpool(), query.slots, summed)
    })
    const { context, client } = candidate.context.timeoutMs > baseline.context.timeoutMs ? candidate : baseline
    const label = `${baseline.dataset.label} joined with ${candidate.dataset.label}`
    let rowsTransferred = 0
    for await (const rows of context.iterate(streamJoinRows(client, query.sql), label)) {
      if ('unsupportedReason' in rows) return rows
      rowsTransferred += rows.length
      for (const row of rows) joined[row[0] ? 'baseline' : 'candidate'].add(row)
    }
    const datasets = mapSides((side) => {
      const { label, columns } = sides[side].dataset
      const file = joined[side].finish()
      return {
        ...createDatabaseDataset(label, columns, () => file.readChunks()),
        isUnordered: true,
        identical: joined[side].identical,
      }
    })
    return { datasets, rowsTransferred }
  }

  async computeChecksum(fields: number[]): Promise<string> {
    const { relation, client, context } = this.side
    const cells = fields.map((field) => buildTransferSql(getColumnAlias(field), relation.columns[field]!.typeSignature))
    const rows: unknown[][] = []
    const sql = `select to_hex(checksum(row(${cells.join()}))) from ${relation.sql}`
    for await (const { data = [] } of context.iterate(client.streamPages(sql))) rows.push(...data)
    return JSON.stringify(rows)
  }
}

async function* streamJoinRows(client: TrinoClient, sql: string): AsyncGenerator<JoinRow[] | Unsupported> {
  try {
    for await (const { data = [] } of client.streamPages(sql)) yield data as JoinRow[]
  } catch (error) {
    if (!(error instanceof QueryError && RESOURCE_LIMIT_ERROR.test(error.errorName))) throw error
    yield { unsupportedReason: `the join was too large for the cluster (${error.errorName})` }
  }
}

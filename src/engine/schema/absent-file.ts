import type { AbsentFile, Dataset } from '../../dataset/dataset.ts'
import { TracegateError } from '../../errors/errors.ts'
import { createBaselineNameLookup, type Comparison } from '../../schema/config/config.ts'
import { getOtherSide, mapSides, type BySide } from '../../schema/side.ts'
import { COMMA } from '../../text/canonical-csv.ts'
import { createNameLookup, getNameNormalizer } from '../../text/names.ts'

export const NO_ROWS: Pick<Dataset, 'readRows' | 'getFractionRead'> = {
  readRows: () => ({ delimiter: COMMA, firstPosition: 1, chunks: [] }),
  getFractionRead: () => 1,
}

/** Whether this dataset was created for a file that does not exist. */
export function isAbsentDataset({ readRows }: Pick<Dataset, 'readRows'>): boolean {
  return readRows === NO_ROWS.readRows
}

/**
 * Replaces a file that is absent from a commit with a dataset that has no rows. It copies the other side's columns, so
 * that none is reported as missing or unexpected.
 */
export function resolveAbsentFiles(opened: BySide<Dataset | AbsentFile>, comparison: Comparison): BySide<Dataset> {
  return mapSides((side) => {
    const dataset = opened[side]
    if (!('isAbsent' in dataset)) return dataset
    const other = opened[getOtherSide(side)]
    if ('isAbsent' in other) {
      throw new TracegateError('source-error', `Neither ${dataset.label} nor ${other.label} exists. Correct the paths.`)
    }
    // The other side's first row may be data, and a copy of it would wrongly confirm it as a header.
    if (other.isHeaderGuessed) {
      const remediation = 'Correct `key`, or name its columns with `header`.'
      throw new TracegateError('source-error', `No row of ${other.label} contains the key columns. ${remediation}`)
    }
    const getRenamed =
      side === 'baseline'
        ? createBaselineNameLookup(comparison)
        : createNameLookup(Object.entries(comparison.rename), getNameNormalizer(comparison))
    return {
      label: dataset.label,
      kind: dataset.kind,
      features: dataset.features,
      columns: other.columns.map((column) => ({ ...column, name: getRenamed(column.name) ?? column.name })),
      isHeaderGuessed: false,
      fileFormat: {},
      notes: [`${dataset.label} does not exist, so the ${side} has no rows.`],
      ...NO_ROWS,
    }
  })
}

import { CAUSES, rankCauses, type Cause } from '../../schema/enums.ts'
import type { CompletedResult } from '../../schema/evidence/differential.ts'
import { formatCount, formatInteger } from '../../text/format.ts'
import { markup, type Content } from '../markup.ts'

/** The number of distinguishable colors. Causes that share a color are still named in the legend. */
const COLOR_COUNT = 7

/**
 * Renders a stacked bar for each changed column, with a length proportional to its count and a segment for each cause.
 */
export function renderCauseBars(result: CompletedResult, anchor: string): Content {
  const changes = [...result.findings.entries()].filter(([, { kind }]) => kind === 'changed-values')
  if (changes.length === 0) return undefined
  changes.sort(([, a], [, b]) => b.count - a.count)
  const maxCount = changes[0]![1].count
  const presentCauses = CAUSES.filter((cause) => changes.some(([, { causes }]) => causes?.[cause]))
  const getColorClass = (cause: Cause): string =>
    cause === 'other' ? 'other' : `c${presentCauses.indexOf(cause) % COLOR_COUNT}`

  const rows = changes.map(([index, { column, count, causes, causes_counted_on: examinedCount }]) => {
    const ranked = rankCauses(causes)
    const parts = ranked.map(
      ([cause, cells]) => markup`<i class="${getColorClass(cause)}" style="flex-grow:${cells}"></i>`,
    )
    const legend = ranked.map(
      ([cause, cells]) => markup`<span><i class="${getColorClass(cause)}"></i>${cause} ${formatInteger(cells)}</span> `,
    )
    const scope = examinedCount !== undefined && markup`<span>counted on ${formatInteger(examinedCount)} cells</span>`
    const width = ((100 * count) / maxCount).toFixed(2)
    return markup`<li><a href="#${anchor}/findings/${index}"><code>${column}</code></a>
<div><div class="bar" style="width:${width}%" aria-hidden="true">${parts}</div><small>${legend}${scope}</small></div>
<b>${formatInteger(count)}</b></li>\n`
  })
  const unchangedCount = Object.keys(result.changed_cells).length - changes.length
  const suffix = unchangedCount > 0 ? ` No cell changed in ${formatCount(unchangedCount, 'other column')}.` : ''
  return markup`<h4>Changed cells by cause</h4><ul class="bars">${rows}</ul>
<p class="quiet">Of ${formatCount(result.compared, 'compared row')}.${suffix}</p>`
}

import type { Cause } from '../schema/enums.ts'
import type { Side } from '../schema/side.ts'

/** Why two cells differ. It contains no cell value. */
export interface Explanation {
  cause: Cause
  /** The size of a shift or a factor, such as `+1 h`. */
  amount?: string
  /** The sides whose cell is invalid for the column's type. */
  invalid?: Side[]
}

/** The class of each character of a source text. Only `code` is sent to a model. */
export const CLASSES = { code: 0, comment: 1, string: 2, number: 3, withheld: 4 } as const

/** The source has an unterminated token, an unknown construct, or one that dialects tokenize differently. */
export class UnsupportedSyntaxError extends Error {}

export function rejectSyntax(): never {
  throw new UnsupportedSyntaxError()
}

export interface Rule {
  /** Sticky. Matches the token, or its opening delimiter if there is a `findEnd`. */
  pattern: RegExp
  kind: keyof typeof CLASSES | 'unsupported'
  appliesTo?: (scanner: Scanner) => boolean
  /** Returns the index after the token. `start` is the index after the match of `pattern`. */
  findEnd?: (scanner: Scanner, start: number, match: RegExpExecArray) => number
}

export interface Grammar {
  /** Tried in order, before numbers, identifiers and operators. */
  rules: Rule[]
  /** Sticky. Matches one operator or punctuation token. A character that nothing matches is unsupported. */
  operator: RegExp
  /** Sticky. Default: `IDENTIFIER`. */
  identifier?: RegExp
  /** Keywords that are followed by an expression, and so are not operands. */
  prefixKeywords?: Set<string>
}

const IDENTIFIER = /[\p{L}_$][\p{L}\p{M}\p{N}_$]*/uy
/** Five or more digits in a name, as in `customer_918273`, are treated as a number. */
export const LONG_NUMBER = /\d(?:[-_. ]?\d){4,}/g

const WHITESPACE = /\s+/y
const NUMBER = /\.?\d(?:[eE][+-]\d|[\w.])*/y
const SMALL_NUMBER = /^(?:[1-9]?\d|100)L?$/
/** `decimal(18, 2)` has two. A longer sequence may be a row, a date or an address. */
const MAX_NUMBER_SEQUENCE = 2
const NUMBER_SEPARATOR = /^[-/:]$/
/** These occur in lists of values, so they do not end a sequence of numbers. */
const CONSTANT = /^(?:null|none|nil|na|nan|true|false|undefined)$/i
const CONDITION_KEYWORDS = new Set(['if', 'while', 'for', 'with', 'await'])
const WORD_CHARACTER = /[\p{L}\p{N}_]/uy
const MAX_NESTING_DEPTH = 50

/** Classifies the characters of `text` in one pass. Throws `UnsupportedSyntaxError` instead of guessing. */
export class Scanner {
  readonly text: string
  readonly classes: Uint8Array
  /** The last token other than whitespace and comments. Empty at the start of an expression. */
  previousToken = ''
  isAfterOperand = false
  private readonly grammar: Grammar
  private nestingDepth = 0
  private numbers: { start: number; end: number }[] = []

  constructor(text: string, grammar: Grammar, classes: Uint8Array = new Uint8Array(text.length)) {
    this.text = text
    this.grammar = grammar
    this.classes = classes
  }

  matchAt(pattern: RegExp, index: number): RegExpExecArray | null {
    pattern.lastIndex = index
    return pattern.exec(this.text)
  }

  /** Returns the index after the first `delimiter` at or after `start`. */
  findDelimiterEnd(delimiter: string, start: number): number {
    const index = this.text.indexOf(delimiter, start)
    return index === -1 ? rejectSyntax() : index + delimiter.length
  }

  /** Scans from `start` to the first `terminator` outside brackets, or to the end, and returns the index after it. */
  scanCode(start: number, terminator?: RegExp): number {
    if (++this.nestingDepth > MAX_NESTING_DEPTH) rejectSyntax()
    /** For each open bracket, whether it encloses the condition of a statement. */
    const brackets: boolean[] = []
    this.recordToken('', false)
    let index = start
    while (index < this.text.length) {
      const closing = terminator && brackets.length === 0 ? this.matchAt(terminator, index) : null
      if (closing) return this.finishScan(index + closing[0].length)
      index =
        this.scanWhitespace(index) ??
        this.scanRule(index) ??
        this.scanNumber(index) ??
        this.scanIdentifier(index) ??
        this.scanOperator(index, brackets, terminator !== undefined)
    }
    return terminator ? rejectSyntax() : this.finishScan(index)
  }

  private finishScan(end: number): number {
    this.nestingDepth--
    this.classifyNumbers()
    return end
  }

  private recordToken(token: string, isOperand: boolean): void {
    this.previousToken = token
    this.isAfterOperand = isOperand
  }

  private scanWhitespace(index: number): number | undefined {
    return this.matchAt(WHITESPACE, index) ? WHITESPACE.lastIndex : undefined
  }

  private scanRule(index: number): number | undefined {
    for (const { pattern, kind, appliesTo, findEnd } of this.grammar.rules) {
      const match = appliesTo?.(this) === false ? null : this.matchAt(pattern, index)
      if (!match) continue
      if (kind === 'unsupported') rejectSyntax()
      const matchEnd = index + match[0].length
      const end = findEnd?.(this, matchEnd, match) ?? matchEnd
      // A word directly after a closing quote indicates that the quote opened a string instead.
      if (/['"]/.test(this.text[end - 1]!) && kind === 'string' && this.matchAt(WORD_CHARACTER, end)) rejectSyntax()
      if (kind === 'code') this.classifyDigits(match[0], index)
      else this.classes.fill(CLASSES[kind], index, end)
      if (kind !== 'comment') this.recordToken(match[0], true)
      return end
    }
    return undefined
  }

  private scanNumber(start: number): number | undefined {
    const [token] = this.matchAt(NUMBER, start) ?? []
    if (token === undefined) return undefined
    this.numbers.push({ start, end: start + token.length })
    this.recordToken(token, true)
    return start + token.length
  }

  private scanIdentifier(start: number): number | undefined {
    const [token] = this.matchAt(this.grammar.identifier ?? IDENTIFIER, start) ?? []
    if (token === undefined) return undefined
    const end = start + token.length
    // An unknown string prefix, or an apostrophe in text that is not code.
    if (this.text[end] === "'" || this.text[end] === '"') rejectSyntax()
    if (this.numbers.length > 0 && !CONSTANT.test(token)) this.classifyNumbers()
    this.classifyDigits(token, start)
    if (this.previousToken === '.') this.recordToken(`.${token}`, true)
    else this.recordToken(token, !this.grammar.prefixKeywords?.has(token))
    return end
  }

  private scanOperator(start: number, brackets: boolean[], isNested: boolean): number {
    const [token] = this.matchAt(this.grammar.operator, start) ?? rejectSyntax()
    let isOperand = false
    if ('([{'.includes(token)) brackets.push(CONDITION_KEYWORDS.has(this.previousToken))
    else if (')]}'.includes(token)) isOperand = !(brackets.pop() ?? (isNested && rejectSyntax()))
    this.recordToken(token, isOperand)
    return start + token.length
  }

  private classifyDigits(token: string, start: number): void {
    if (!/\d/.test(token)) return
    for (const { 0: digits, index } of token.matchAll(LONG_NUMBER))
      this.classes.fill(CLASSES.number, start + index, start + index + digits.length)
  }

  /** Classifies the numbers since the last identifier. Only a small one outside a sequence remains code. */
  private classifyNumbers(): void {
    const { numbers, text } = this
    const [first, second] = numbers
    const isSequence =
      numbers.length > MAX_NUMBER_SEQUENCE ||
      (second !== undefined && NUMBER_SEPARATOR.test(text.slice(first!.end, second.start)))
    for (const { start, end } of numbers) {
      if (isSequence || !SMALL_NUMBER.test(text.slice(start, end))) this.classes.fill(CLASSES.number, start, end)
    }
    this.numbers = []
  }
}

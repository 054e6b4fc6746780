import {
  BACKTICK_RULES,
  BLOCK_COMMENT,
  createStringRule,
  HASH_COMMENT,
  NESTED_COMMENT,
  SLASH_COMMENT,
  type StringSyntax,
} from './rules.ts'
import type { Grammar, Rule, Scanner } from './scanner.ts'

const C_OPERATOR = /[-+*/%&|^~!=<>?:;,.@()[\]{}]/y
const QUOTED_STRING = createStringRule(/(['"])/y)
const DOLLAR_BRACES = { start: /\$\{/y, end: /\}/y }

/** The format specification after a `:` is text, in which `{` opens another field. */
const F_STRING: StringSyntax = { escape: /\\[^{]|\{\{/y, interpolation: { start: /\{/y, end: /[:}]/y } }

export const PYTHON: Grammar = {
  operator: C_OPERATOR,
  rules: [
    HASH_COMMENT,
    createStringRule(/(?:[ft]r?|r[ft])('''|""")/iy, { ...F_STRING, isMultiline: true }),
    createStringRule(/(?:[ft]r?|r[ft])(['"])/iy, F_STRING),
    createStringRule(/(?:[bu]r?|rb?)?('''|""")/iy, { isMultiline: true }),
    createStringRule(/(?:[bu]r?|rb?)?(['"])/iy),
    { pattern: /\\(?=\n)/y, kind: 'code' },
    // An IPython magic or shell command.
    { pattern: /(?<=^[ \t]*)(?:%+[a-z]|!(?!=))/my, kind: 'unsupported' },
  ],
}

/** After these tokens, only a parser can tell whether an operand or an operator follows. */
const AMBIGUOUS_TOKENS = new Set(['}', '>', '++', '--', 'of'])

function isAmbiguousPosition({ previousToken, isAfterOperand }: Scanner): boolean {
  return AMBIGUOUS_TOKENS.has(previousToken) || (previousToken === ')' && !isAfterOperand)
}

function isOperandExpected({ isAfterOperand }: Scanner): boolean {
  return !isAfterOperand
}

export const JAVASCRIPT: Grammar = {
  operator: /=>|<<|\+\+|--|\.\.\.|[-+*/%&|^~!=<>?:;,.@#()[\]{}]/y,
  prefixKeywords: new Set(
    'await break case continue debugger default delete do else extends in instanceof new return throw typeof void yield'.split(
      ' ',
    ),
  ),
  rules: [
    { pattern: /^#!.*/y, kind: 'comment' },
    SLASH_COMMENT,
    BLOCK_COMMENT,
    QUOTED_STRING,
    createStringRule(/(`)/y, { isMultiline: true, interpolation: DOLLAR_BRACES }),
    // TypeScript's non-null assertion, after which `/` divides.
    { pattern: /(?<=[\w)\]])!(?!=)/y, kind: 'code', appliesTo: ({ isAfterOperand }) => isAfterOperand },
    { pattern: /[/<]/y, kind: 'unsupported', appliesTo: isAmbiguousPosition },
    // JSX.
    { pattern: /</y, kind: 'unsupported', appliesTo: isOperandExpected },
    { pattern: /\/(?:[^\\/[\n]|\\.|\[(?:[^\\\]\n]|\\.)*\])+\/[a-z]*/y, kind: 'string', appliesTo: isOperandExpected },
    { pattern: /\//y, kind: 'unsupported', appliesTo: isOperandExpected },
    // An HTML comment, or a regular expression or JSX after an automatically inserted semicolon.
    { pattern: /<!--|(?<=^[ \t]*)(?:-->|[/<]\S)/my, kind: 'unsupported' },
  ],
}

const CHARACTER_LITERAL: Rule = { pattern: /'(?:[^'\\\n]|\\.\w{0,8})'/uy, kind: 'string' }
/** In a raw multi-line string, the last three of a run of quotes end it. */
const RAW_MULTILINE: StringSyntax = { isMultiline: true, escape: /"(?=""")/y }

export const JAVA: Grammar = {
  operator: C_OPERATOR,
  rules: [
    SLASH_COMMENT,
    BLOCK_COMMENT,
    createStringRule(/(""")/y, { isMultiline: true }),
    createStringRule(/(")/y),
    CHARACTER_LITERAL,
  ],
}

export const SCALA: Grammar = {
  operator: /[-+*/%&|^~!=<>?:;,.@#()[\]{}⇒←→]/y,
  rules: [
    SLASH_COMMENT,
    NESTED_COMMENT,
    // Spark's column reference.
    { pattern: /\$"[A-Za-z_][\w.]*"/y, kind: 'code' },
    createStringRule(/[\w$]+(""")/y, { isMultiline: true, escape: /\$[$"]|"(?=""")/y, interpolation: DOLLAR_BRACES }),
    createStringRule(/[\w$]+(")/y, { escape: /\$[$"]|\\[\\"]/y, interpolation: DOLLAR_BRACES }),
    createStringRule(/(""")/y, RAW_MULTILINE),
    createStringRule(/(")/y),
    CHARACTER_LITERAL,
    // A symbol literal.
    { pattern: /'[A-Za-z_]\w*/y, kind: 'string' },
    ...BACKTICK_RULES,
    // An XML literal.
    { pattern: /(?<![^\s({>])<[\p{L}_!?]/uy, kind: 'unsupported' },
  ],
}

export const KOTLIN: Grammar = {
  operator: C_OPERATOR,
  rules: [
    SLASH_COMMENT,
    NESTED_COMMENT,
    createStringRule(/(""")/y, { ...RAW_MULTILINE, interpolation: DOLLAR_BRACES }),
    createStringRule(/(")/y, { interpolation: DOLLAR_BRACES }),
    CHARACTER_LITERAL,
    ...BACKTICK_RULES,
  ],
}

export const GO: Grammar = {
  operator: C_OPERATOR,
  rules: [SLASH_COMMENT, BLOCK_COMMENT, QUOTED_STRING, createStringRule(/(`)/y, { isMultiline: true, escape: null })],
}

const CLOSING_BRACKETS: Record<string, string> = { '(': ')', '[': ']', '{': '}', '<': '>' }

/** Returns the bracket that closes `delimiter`, or `delimiter` itself if it is not a bracket. */
export function getClosingDelimiter(delimiter: string): string {
  return CLOSING_BRACKETS[delimiter] ?? delimiter
}

export const R: Grammar = {
  operator: /[-+*/&|^~!=<>?:;,.@$\\()[\]{}]/y,
  identifier: /\.?[\p{L}_][\p{L}\p{M}\p{N}_.]*/uy,
  rules: [
    HASH_COMMENT,
    {
      pattern: /[rR](['"])(-*)([([{])/y,
      kind: 'string',
      findEnd: (scanner, start, [, quote, dashes, bracket]) =>
        scanner.findDelimiterEnd(`${getClosingDelimiter(bracket!)}${dashes}${quote}`, start),
    },
    createStringRule(/(['"])/y, { isMultiline: true }),
    { pattern: /%[A-Za-z<>*/+|$!]*%/y, kind: 'code' },
    ...BACKTICK_RULES,
  ],
}

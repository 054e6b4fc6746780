import { escapeCharacters, toSingleLine } from '../text/format.ts'

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' }

/** XML cannot represent these, even as character references. */
const XML_NONCHARACTERS = /[\ufffe\uffff]/g

/** Escaped HTML or XML. Only `markup` and `fromTrustedSource` create one, so all other text is escaped. */
export class Markup {
  readonly source: string

  private constructor(source: string) {
    this.source = source
  }

  /** Wraps `source` without escaping it. Never pass user input. */
  static fromTrustedSource(source: string): Markup {
    return new Markup(source)
  }
}

export type Content = Markup | string | number | false | null | undefined | readonly Content[]

/** A template tag that escapes every interpolated string. */
export function markup(pieces: TemplateStringsArray, ...contents: Content[]): Markup {
  return Markup.fromTrustedSource(
    pieces.reduce((source, piece, index) => source + serializeContent(contents[index - 1]) + piece),
  )
}

function serializeContent(content: Content): string {
  if (content instanceof Markup) return content.source
  if (typeof content === 'number') return String(content)
  if (typeof content === 'string') {
    return escapeCharacters(toSingleLine(content), XML_NONCHARACTERS).replace(/[&<>"']/g, (char) => ENTITIES[char]!)
  }
  return content ? content.map(serializeContent).join('') : ''
}

import { markup, type Content, type Markup } from '../markup.ts'

export type Tone = 'good' | 'warn' | 'bad' | 'idle'

/** Each tone has an icon, so that no status is conveyed by color alone. */
const ICONS: Record<Tone, string> = { good: '✓', warn: '!', bad: '✕', idle: '–' }

const TONES: Record<string, Tone> = {
  GO: 'good',
  PASS: 'good',
  APPROVED: 'good',
  NO_GO: 'bad',
  FAIL: 'bad',
  ERROR: 'bad',
  BLOCKED: 'bad',
  CRITICAL: 'bad',
  HIGH: 'bad',
  NOT_RUN: 'idle',
  PENDING: 'idle',
}

/** Defaults to `warn`, so that an unknown status is never green. */
export function getTone(status: string): Tone {
  return TONES[status] ?? 'warn'
}

export function renderBadge(status: string, tone: Tone = getTone(status)): Markup {
  return markup`<span class="badge ${tone}"><span aria-hidden="true">${ICONS[tone]} </span>${status}</span>`
}

/** Renders `message`, with the text between backticks as code. */
export function renderMessage(message: string): Content {
  return message.split(/`([^`]+)`/).map((piece, index) => (index % 2 === 1 ? markup`<code>${piece}</code>` : piece))
}

export function renderList(messages: string[]): Content {
  return (
    messages.length > 0 && markup`<ul>${messages.map((message) => markup`<li>${renderMessage(message)}</li>`)}</ul>`
  )
}

export function renderTable(className: string, head: Content, rows: Content[]): Markup {
  const body = rows.map((row) => markup`<tr>${row}</tr>\n`)
  return markup`<table class="${className}"><thead><tr>${head}</tr></thead><tbody>\n${body}</tbody></table>`
}

/** Wraps `content` in a horizontal scroll container, which is focusable so that a keyboard can scroll it. */
export function renderScrollContainer(label: string, content: Markup): Markup {
  return markup`<div class="scroll" role="group" aria-label="${label}" tabindex="0">${content}</div>`
}

export function renderSection(id: string, title: string, content: Content): Markup {
  return markup`<section id="${id}" aria-labelledby="${id}-title"><h2 id="${id}-title">${title}</h2>\n${content}</section>\n`
}

/** Returns the `id` of the element that shows the target of the JSON `pointer`. */
export function toAnchorId(pointer: string): string {
  return pointer.replace(/^.*?#\//, '').replace(/[^A-Za-z\d/_-]/g, (char) => `.${char.charCodeAt(0).toString(16)}.`)
}

const REMOVED = '[removed]'

const PASSWORD = String.raw`pass(?:word|wd|phrase)|pwd|[_.]pass|[_.]pw`
const KEY = String.raw`(?:api|access|account|private|secret|fernet|encryption|signing|license)[_.-]?key`
/** The suffix of a secret's name. `token_type` and `password_changed_at` do not match. */
const SECRET_NAME = String.raw`(?:${PASSWORD}|${KEY}|secret|token|credentials?)`
const QUOTED = String.raw`[bfnru]?(?:'[^'\n]{1,500}'|"[^"\n]{1,500}"|\x60[^\x60\n]{1,500}\x60)`
const SPACES = String.raw`[ \t]{0,40}`
const ASSIGNMENT = String.raw`['"]?\]?(?:: \w{1,20})?${SPACES}(?::=|=>|->|<-|[:=])${SPACES}`

/**
 * Each entry is a prefix to keep and the secret to remove. Every repetition is bounded or always matches, which
 * prevents catastrophic backtracking.
 */
const SECRET_PATTERNS = [
  // A URL, up to the next whitespace or closing quote, because a password may contain any other character.
  ['', String.raw`\b(?:[a-z][\w+.-]{0,30}:){1,3}//[^\s'"\x60]*(?:['"\x60][^\s'"\x60]{0,100}@[^\s'"\x60]*)?`],
  ['', String.raw`\bjdbc:[^\s'"\x60]+`],
  ['', String.raw`-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^]*?(?:-----END [A-Z ]{0,30}KEY-----|$)`],
  ['', String.raw`\b(?:sk-[\w-]{8,}|gh[a-z]_\w{8,}|github_pat_\w+|xox[a-z]-[\w-]+|A[KS]IA[A-Z\d]{16}|eyJ[\w.-]{20,})`],
  // An email address, or a login such as `scott/tiger@db`.
  ['', String.raw`\b[\w.+-]{1,64}(?:/[^\s/@'"]{1,64}@[\w.-]+|@[\w-]{1,64}\.[\w.-]+)`],
  [String.raw`\b(?:bearer|basic) `, String.raw`(?=[\w+/.=-]{0,40}[\d=])[\w+/.=-]{16,}`],
  // `password = 'x'`, `"api_key": "x"`, and SQL's `password 'x'`.
  [String.raw`${SECRET_NAME}(?:${ASSIGNMENT}| {1,40})`, QUOTED],
  // `option("password", "x")`, and the default in `password = getenv("NAME", "x")`.
  [String.raw`\(['"][\w.-]{0,80}${SECRET_NAME}['"],${SPACES}`, QUOTED],
  [String.raw`${SECRET_NAME}${ASSIGNMENT}[\w.]{1,60}\(${QUOTED},${SPACES}`, QUOTED],
  [String.raw`auth(?:${ASSIGNMENT})?\(${QUOTED},${SPACES}`, QUOTED],
  [String.raw`\bidentified (?:with \w{1,40} )?by `, String.raw`${QUOTED}|\S+`],
  // An assignment in a connection string or a shell. A value that is followed by a bracket is code, and is kept.
  [String.raw`(?:${PASSWORD}|${KEY}|_secret|_token)=`, String.raw`(?!\[removed\]|[\w.]{1,60}[([])[^\s;'"\x60]+`],
  [String.raw`\bmysql\w{0,10} [^\n]{0,200}?(?<= )-p`, String.raw`\S+`],
].map(([prefix, secret]) => new RegExp(`(${prefix})(?:${secret})`, 'gi'))

/** Returns `text` without URLs, email addresses and credentials in common formats. */
export function redactSecretPatterns(text: string): string {
  return SECRET_PATTERNS.reduce((redacted, secret) => redacted.replace(secret, `$1${REMOVED}`), text)
}

/** A shorter key is usually a placeholder for a local server, and may be an ordinary word. */
const MIN_KEY_LENGTH = 12

/**
 * Returns a function that removes each of `secrets` from a text. One shorter than `MIN_KEY_LENGTH` is removed only where
 * it is not part of a longer word.
 */
export function createSecretRedactor(secrets: string[]): (text: string) => string {
  const patterns = secrets
    .filter(Boolean)
    .toSorted((a, b) => b.length - a.length)
    .map((secret) => {
      const escaped = RegExp.escape(secret)
      return secret.length < MIN_KEY_LENGTH ? String.raw`(?<!\w)${escaped}(?!\w)` : escaped
    })
  const pattern = new RegExp(patterns.join('|'), 'g')
  return (text) => (patterns.length === 0 ? text : text.replace(pattern, REMOVED))
}

export function redactKey(text: string, key: string): string {
  return key.length < MIN_KEY_LENGTH ? text : text.replaceAll(key, REMOVED)
}

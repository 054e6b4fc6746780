import { expect, test } from '@jest/globals'
import { redactSecretPatterns } from '../../../src/text/secrets.ts'

test.each([
  'engine = connect("postgresql+psycopg2://app:MARK@MARK/db")',
  "url = 'jdbc:sqlserver://MARK;password=MARK'",
  'jdbc:oracle:thin:app/MARK@MARK:1521',
  `dsn = "postgres://app:MA'MARK@MARK/db"`,
  "from 's3://MARK/part.csv'",
  "DB_PASSWORD = 'MARK MARK'",
  '{"api_key": "MARK"}',
  'os.environ["GH_TOKEN"] = "MARK"',
  'const secretKey: string = `MARK`',
  "create role app with password 'MARK'",
  "create user app identified by 'MARK'",
  'Server=db;Uid=app;Pwd=MARK;',
  'PGPASSWORD=MARK psql',
  'spark.read.option("password", "MARK")',
  'conf.set("fs.s3a.secret.key", "MARK")',
  'connect(password=os.getenv("PW", "MARK"))',
  'get(url, auth=("etl", "MARK"))',
  'Map("password" -> "MARK")',
  'password <- "MARK"',
  'DB_PASS = "MARK"',
  'mysql -uetl -pMARK db',
  'sqlplus scott/MARK@db',
  "where email = 'MARK@example.com'",
  'use(sk-proj-MARK12345678)',
  'Authorization: Bearer MARK567890123456',
  '-----BEGIN RSA PRIVATE KEY-----\n+MARK\n+-----END RSA PRIVATE KEY-----',
])('the secret in %j is redacted', (code) => {
  expect(redactSecretPatterns(`before ${code} after`)).toMatch(/^before (?![^]*MARK)[^]* after$/)
})

test('code without a secret is unchanged', () => {
  const code = `select id, round(price, 0) as price\nfrom stock\nhalf = total // 2 -- tokens are passed on\nselect token_count, 'a' from basic_plans\nwhere a.token_id=b.token_id and a.token=b.token and token_type = 'ERC20' -- basic reconciliation_of_amounts`
  expect(redactSecretPatterns(code)).toBe(code)
})

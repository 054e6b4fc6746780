import { expect, test } from '@jest/globals'
import { findWithholdReason } from '../../../src/planner/change/file-names.ts'

test.each([
  ...[
    'models/orders.sql',
    'models/stg_lab_tests.sql',
    'models/dim_user_settings.SQL',
    'data/transform.py',
    'jobs/__init__.py',
    'src/main/scala/Billing.scala',
    'migrations/0007_round_tax.sql',
    'etl/latest_offsets.ts',
    'jobs/ab_test_metrics.py',
    'jobs/dump_orders.py',
    'queries/orders.sql.j2',
    'src/main/java/com/example/TaxJob.java',
    'models/vendor/dim_vendor.sql',
    'models/golden_customer.sql',
    'models/fct_account_setup.sql',
  ].map((path) => [path, undefined]),
  ...['a.csv', 'a.sql.gz', 'a.json', 'tracegate.yml', '.env', 'a.ipynb', 'Makefile', 'README.md'].map((path) => [
    path,
    'not-code',
  ]),
  ...[
    'seeds/a.sql',
    'db/seeds.rb',
    'db/01_Seed-Users.sql',
    'set_up.sql',
    'setup.py',
    'DatabaseSeeder.php',
    'docker-entrypoint-initdb.d/1.sql',
    'test_data.sql',
    'tests/a.sql',
    'jobs/test_billing.py',
    'billing.spec.ts',
    'fixtures/load.py',
    'prod_dump.sql',
  ].map((path) => [path, 'set-up']),
  ...['settings.py', 'config/database.rb', 'knex.config.js', 'create_secrets.sql', '.env.sh'].map((path) => [
    path,
    'config',
  ]),
  ...['dist/index.js', 'target/compiled/a.sql', 'app.min.js'].map((path) => [path, 'generated']),
])('the reason to withhold %s is %s', (path, reason) => {
  expect(findWithholdReason(path)).toBe(reason)
})

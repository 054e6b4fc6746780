import { commonConfig } from '../../jest.config.js'

export default {
  ...commonConfig,
  testMatch: ['<rootDir>/__tests__/databases/*.db.ts'],
  globalSetup: '<rootDir>/__tests__/databases/support/start.js',
  globalTeardown: '<rootDir>/__tests__/databases/support/stop.js',
  maxWorkers: '100%',
  testTimeout: 240_000,
}

export const commonConfig = {
  rootDir: import.meta.dirname,
  modulePathIgnorePatterns: ['<rootDir>/(\\.tools|\\.build|dist)/'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': '<rootDir>/__tests__/support/transformer.js' },
}

export default {
  projects: [
    { ...commonConfig, displayName: 'unit', testMatch: ['<rootDir>/__tests__/unit/**/*.test.ts'] },
    {
      ...commonConfig,
      displayName: 'e2e',
      testMatch: ['<rootDir>/__tests__/e2e/**/*.test.ts'],
      globalSetup: '<rootDir>/__tests__/support/build.js',
    },
  ],
  testTimeout: 60_000,
  // Most tests wait for a child process, so Jest's default of one worker on two cores would leave one idle.
  maxWorkers: '100%',
}

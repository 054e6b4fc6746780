import { commonConfig } from '../../jest.config.js'

/** For the suites that need Chromium or act. Their scripts give `--testMatch`. */
export default { ...commonConfig, globalSetup: '<rootDir>/__tests__/support/build.js', testTimeout: 60_000 }

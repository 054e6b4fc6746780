export const createScenario = (capabilities, overrides = {}) => ({
  name: capabilities.join(' + ') || 'nothing',
  assertion: 'Every item of stock keeps its record.',
  expected: 'No record differs.',
  required_capabilities: capabilities,
  ...overrides,
})

export const FULL_SCENARIO = createScenario(['record-differential'])

export const createPlan = (scenarios, overrides = {}) => ({
  evidence: ['differential.json'],
  differential_testing: true,
  human_release_approval: true,
  scenarios,
  ...overrides,
})

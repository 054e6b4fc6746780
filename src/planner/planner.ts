import type { LoadedConfig } from '../config/load-config.ts'
import type { History } from '../git/history.ts'
import type { Preview } from '../plan/preview.ts'
import { describeToolCall, describeSentFiles } from '../report/planning-text.ts'
import type { Plan } from '../schema/config/plan.ts'
import { parseTimeoutMs } from '../schema/config/timeout.ts'
import type { Planning, ShownChange, ToolCall } from '../schema/evidence/planning.ts'
import { listSecrets } from '../sources/databases/connection-url.ts'
import { quoteName } from '../text/format.ts'
import { createSecretRedactor } from '../text/secrets.ts'
import { computeSha256 } from '../text/sha256.ts'
import { readBranchChange } from './change/branch-change.ts'
import { readChangeFile } from './change/change-file.ts'
import type { Change } from './change/changed-file.ts'
import { createExcerpt, type Excerpt } from './change/excerpt.ts'
import { createPlannerError } from './errors.ts'
import { classifyEndpoint, ModelClient, type ModelSettings } from './model-client.ts'
import { createPrompt, formatPrompt } from './prompt.ts'
import { appendSavedScenarios, loadScenariosWithChecks } from './proposed-plan.ts'
import { ToolClient, type ToolResult } from './tool-client.ts'
import { runToolLoop, type Prompt } from './tool-loop.ts'

interface PlannerSettings extends ModelSettings {
  /** The paths given with `--change`, or the branch that the checkout is compared with. */
  change: { files: string[] } | { branch: string | undefined }
  /** Called with each line of progress. */
  log: (line: string) => void
}

interface PlanningInput {
  config: LoadedConfig
  history: History
}

interface PlanningListeners {
  /** Called after each of the model's tool calls. */
  onCall?: (call: ToolCall) => void
  /** Called with the result of `evaluate_plan` for the final plan, for a caller that does not run the plan. */
  onPreview?: (preview: Preview) => void
}

/** The time limit for all planning, as a multiple of the timeout for one response. */
const TOTAL_TIMEOUT_FACTOR = 5

/** Requests a validation plan from an OpenAI model. On failure it throws, and never falls back to another plan. */
export class Planner {
  /** The record for the evidence. It is updated as planning proceeds, so it also describes a failure. */
  readonly planning: Planning
  private readonly settings: PlannerSettings

  constructor(settings: PlannerSettings) {
    this.settings = settings
    this.planning = {
      model: settings.model,
      endpoint: classifyEndpoint(),
      replies: 0,
      tool_calls: [],
      tokens: { input: 0, output: 0, total: 0 },
      prompt_sha256: null,
      change: null,
      kept_scenarios: 0,
      ...(settings.sendLiterals && { send_literals: true }),
    }
  }

  /** Returns the model's plan, followed by the saved plan's scenarios that have totals or constraints. */
  async propose(input: PlanningInput, { onCall, onPreview }: PlanningListeners): Promise<Plan> {
    const { planning, settings } = this
    const modelClient = new ModelClient(settings)
    const savedScenarios = loadScenariosWithChecks(input.config)
    const onToolResult = ({ record, error }: ToolResult): void => {
      settings.log(describeToolCall(record, error))
      onCall?.(record)
    }
    return this.withToolClient(input, async (toolClient, prompt) => {
      const deadline = AbortSignal.timeout(parseTimeoutMs(settings.timeout, TOTAL_TIMEOUT_FACTOR))
      const proposal = await runToolLoop({ modelClient, toolClient, prompt, planning, deadline, onToolResult }).catch(
        (error: unknown) => {
          if (!deadline.aborted) throw error
          const limit = `${TOTAL_TIMEOUT_FACTOR} times its timeout of ${quoteName(settings.timeout)}`
          throw createPlannerError(
            `it was stopped at ${limit}. Raise \`--timeout\` or the Action's \`planner-timeout\``,
          )
        },
      )
      const scenarios = appendSavedScenarios(proposal.scenarios, savedScenarios)
      planning.kept_scenarios = scenarios.length - proposal.scenarios.length
      const plan = {
        ...proposal,
        $schema: undefined,
        generated_by: `openai:${planning.model}`,
        requested_tools: [...new Set(planning.tool_calls.flatMap(({ tool }) => tool ?? []))],
        scenarios,
      }
      if (onPreview) onPreview(await toolClient.previewPlan(plan))
      return plan
    })
  }

  /** Returns the text whose hash is `prompt_sha256`, without sending a request. */
  renderPrompt(input: PlanningInput): Promise<string> {
    return this.withToolClient(input, (_, prompt) => Promise.resolve(formatPrompt(prompt)))
  }

  /** Builds the prompt, and calls `callback` with it and a tool client, which is closed afterwards. */
  private async withToolClient<T>(
    { config, history }: PlanningInput,
    callback: (toolClient: ToolClient, prompt: Prompt) => Promise<T>,
  ): Promise<T> {
    const apiKeys = [this.settings.apiKey, process.env.OPENAI_API_KEY].map((key) => key?.trim() ?? '')
    const redactSecrets = createSecretRedactor([...listSecrets(config.fullConfig), ...apiKeys])
    const excerpt = await this.prepareExcerpt({ config, history }, redactSecrets)
    const redactedConfig = redactDescriptions(config, redactSecrets)
    const toolClient = await ToolClient.open({ config: () => redactedConfig, history: () => Promise.resolve(history) })
    try {
      const prompt = createPrompt(excerpt, toolClient, this.settings.sendLiterals ?? false)
      this.planning.prompt_sha256 = computeSha256(formatPrompt(prompt))
      return await callback(toolClient, prompt)
    } finally {
      await toolClient.close()
    }
  }

  /** Reads and masks the change, and records and logs its files. Returns undefined if the change is unavailable. */
  private async prepareExcerpt(
    { config, history: { repository } }: PlanningInput,
    redactSecrets: (text: string) => string,
  ): Promise<Excerpt | undefined> {
    const { change: changeSource, log, sendLiterals = false } = this.settings
    let change: Change
    if ('branch' in changeSource) change = await readBranchChange(repository, changeSource.branch)
    else if (changeSource.files.length === 0) change = { unavailableReason: 'none was given with `--change`' }
    else change = { files: changeSource.files.flatMap((path) => readChangeFile(path, repository?.root)) }

    const excerpt =
      'files' in change
        ? await createExcerpt(change.files, { config, repository, sendLiterals, redactSecrets })
        : undefined
    const record =
      'files' in change ? summarizeExcerpt(excerpt!) : { files: [], withheld: {}, fault: change.unavailableReason }
    this.planning.change = record
    for (const line of describeSentFiles(record, excerpt?.withheld ?? [], sendLiterals)) log(line)
    return excerpt
  }
}

function redactDescriptions(loaded: LoadedConfig, redactSecrets: (text: string) => string): LoadedConfig {
  const comparisons = Object.entries(loaded.config.comparisons).map(
    ([name, comparison]) =>
      [name, { ...comparison, description: comparison.description && redactSecrets(comparison.description) }] as const,
  )
  return { ...loaded, config: { ...loaded.config, comparisons: Object.fromEntries(comparisons) } }
}

function summarizeExcerpt({ shown, withheld }: Excerpt): ShownChange {
  const counts: ShownChange['withheld'] = {}
  for (const { why } of withheld) counts[why] = (counts[why] ?? 0) + 1
  return { files: shown.map(({ path, isTruncated }) => ({ path, is_cut: isTruncated })), withheld: counts }
}

#!/usr/bin/env node
import { runCli } from './tracegate.js'

await runCli()

#!/usr/bin/env node
import { runSqliteReader } from './tracegate.js'

await runSqliteReader()

#!/usr/bin/env node
import { runParquetDecoder } from './tracegate.js'

await runParquetDecoder()

#!/usr/bin/env node
import { runAction } from './tracegate.js'

await runAction()

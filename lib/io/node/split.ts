import type { Split } from '../../core/dataset.js'
import type { Result } from '../../core/failure.js'
import { LIMITS } from '../limits.js'
import { decodeSplit } from '../split.js'
import { readAs } from './files.js'

export const loadSplit = (path: string): Promise<Result<Split>> => readAs(path, decodeSplit, LIMITS.textBytes)

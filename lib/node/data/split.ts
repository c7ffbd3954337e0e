import type { Split } from '../../core/dataset.js'
import type { Outcome } from '../../core/failure.js'
import { LIMITS } from '../../core/limits.js'
import { decodeSplit } from '../../data/split-file.js'
import { readAs } from '../files.js'

export const loadSplit = (path: string): Promise<Outcome<Split>> => readAs(path, decodeSplit, LIMITS.textBytes)

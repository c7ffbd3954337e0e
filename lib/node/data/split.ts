import type { Split } from '../../core/dataset.js'
import { LIMITS } from '../../core/limits.js'
import { decodeSplit } from '../../data/split-file.js'
import { readAs } from '../files.js'

export const loadSplit = async (path: string): Promise<Split> => readAs(path, decodeSplit, LIMITS.textBytes)

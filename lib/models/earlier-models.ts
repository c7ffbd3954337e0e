// Formats 1 and 2 kept everything in `settings`, and left out a setting to mean a value that is no longer its default.
import { filterNamed } from '../core/collections.js'
import type { Model, PresetName, Settings } from '../core/model.js'
import type { Watch } from '../core/progress.js'
import { withSettings } from '../core/settings.js'
import { settingFaults } from '../met/settings.js'
import { presetOf } from '../met/transform-weights.js'

const LEFT_OUT: Partial<Record<PresetName, Settings>> = {
  practical: { smoothing: 0, backgroundWeight: 0, crowdingWeight: 0, whitening: 0, backgroundRows: 0, lambda: 1 },
  authors: { auxiliaryWeight: 0 },
}

/** A model of format 1 or 2, as format 3 would hold it. Their readers passed over wrong settings, and so does this. */
export const fromEarlierFormat = (stored: Model, { onWarning }: Watch): Model => {
  const faults = settingFaults(stored)
  for (const { field, message } of faults)
    onWarning?.({ _tag: 'IdleSetting', message: `the model's ${field} is ignored, as ${message}` })
  const sound = filterNamed(stored.settings, (name) => !faults.some(({ field }) => field === name))
  const { columns, mirror, pooling, ...rest } = sound
  const preset = presetOf(stored)
  return withSettings(
    { ...stored, settings: {}, ...(typeof columns === 'string' && { columns: columns.split('\0') }) },
    {
      ...(preset && LEFT_OUT[preset]),
      ...rest,
      ...((pooling === 'max' || pooling === 'mean') && { pooling }),
      ...(mirror === true && { mirror }),
      ...(mirror === true && stored.preprocessing?.mean.length === 3 && { photographsOnly: true }),
    },
  )
}

import type { BackboneName } from '../lib/vision/backbones/backbone.js'

/** A backbone at its published widths on one batch of square colour pictures. */
export interface Workload {
  readonly backbone: BackboneName
  readonly size: number
  readonly batch: number
}

export const WORKLOADS = {
  'conv4-32': { backbone: 'conv4', size: 32, batch: 64 },
  'resnet12-84': { backbone: 'resnet12', size: 84, batch: 4 },
} as const satisfies Record<string, Workload>

export type WorkloadName = keyof typeof WORKLOADS

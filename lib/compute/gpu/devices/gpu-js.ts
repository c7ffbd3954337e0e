import { fail } from '../../../core/failure.js'

/** A gpu.js kernel whose results stay on the device. */
export interface Kernel<Handle> {
  (...values: readonly (Handle | number)[]): Handle
  destroy(): void
}

export interface Compiler {
  createKernel<Handle>(source: string, settings: object): Kernel<Handle>
}

/** A WebGPU kernel, of which only the translation into WGSL is used. */
export interface Translator {
  readonly translatedBody: string
  setupConstants(): void
  setupArguments(values: readonly unknown[]): void
  translateSource(): void
}

/** The part of gpu.js that is used. Its own typings leave some of it out, and an optional package cannot be relied on. */
export interface GpuJs {
  readonly GPU: new (settings: object) => Compiler
  readonly WebGPUKernel: new (source: string, settings: object) => Translator
  readonly utils: {
    closestSquareDimensions(texels: number): Int32Array
    getArgumentNamesFromString(source: string): string[]
  }
}

export const loadGpuJs = (): Promise<GpuJs> =>
  import('gpu.js').then(
    (module) => module.default as unknown as GpuJs,
    () => fail('MissingPackage', 'the GPU backend needs an optional package: run `npm install gpu.js@2.24.1`'),
  )

/** The settings of a kernel that makes `quads` quads. Each overrides a default of gpu.js that would give wrong numbers. */
export const settingsFor = (quads: number): object => ({
  output: [quads],
  returnType: 'Array(4)',
  precision: 'single',
  tactic: 'precision',
  pipeline: true,
  immutable: true,
  fixIntegerDivisionAccuracy: false,
  loopMaxIterations: 2 ** 30,
  onRequestFallback: () => {
    throw new Error('gpu.js would have run a kernel on the CPU')
  },
})

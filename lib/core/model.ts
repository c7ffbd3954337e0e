import type { Named } from './collections.js'
import type { Precision } from './ops.js'
import type { Tensor } from './tensor.js'

export const PRESET_NAMES = ['paper', 'authors', 'practical'] as const
export type PresetName = (typeof PRESET_NAMES)[number]

export const FILTERS = ['bilinear', 'bicubic'] as const

/** What is kept of a picture: its middle square, offset as torchvision does or else rounded down, its ink, or all of it. */
export const FRAMINGS = ['centre', 'centre-floor', 'ink', 'whole'] as const

/** How pictures become a backbone's input: framed and resized to `size`, then (pixel / 255 − mean) / std. */
export interface Preprocessing {
  readonly size: number
  /** One value per channel: one for grey, three for RGB. */
  readonly mean: readonly number[]
  readonly std: readonly number[]
  /** What the shorter side is resized to before a crop; `size` unless given. */
  readonly resize?: number
  /** `bilinear` unless given. Both are antialiased, as in Pillow. */
  readonly filter?: (typeof FILTERS)[number]
  /** `centre` unless given. `ink` is for drawings: it finds the strokes, and fits all of them into the square. */
  readonly framing?: (typeof FRAMINGS)[number]
  /** The side of a transformer's patches. With it a `whole` picture keeps its shape, in as many patches as the square has. */
  readonly patch?: number
}

export const POOLINGS = ['max', 'mean'] as const
export type Pooling = (typeof POOLINGS)[number]

/** A method's choices that are not weights, such as ε. The method's own schema types them. */
export type Settings = Named<number | string | boolean>

/** What the head did on episodes of the validation classes, for classifiers with too few examples of their own. */
export interface ValidationRecord {
  readonly shots: number
  /** The median EVR of a task. */
  readonly evr: number
  /** Percentiles 0 … 100 of known queries' scores, with the EVR fixed at `evr`. */
  readonly scores: readonly number[]
}

/** What a vision transformer's weights do not say of it. */
export interface TransformerSettings {
  readonly heads: number
  /** Added to the variance in each LayerNorm. */
  readonly epsilon: number
  readonly activation: 'gelu' | 'tanhGelu'
  /** Whether its positions are resized with antialiasing, as in DINOv2 with registers. */
  readonly antialias: boolean
  readonly precision: Precision
}

/** The file that a pretrained backbone's weights came from. One from a folder has only its hash. */
export interface Origin {
  readonly sha256: string
  /** `OWNER/NAME` on the Hugging Face hub. */
  readonly repository?: string
  readonly revision?: string
}

/** A backbone, a head or both, as plain data. The backbone's architecture and widths are read from the weights. */
export interface Model {
  /** Under FEAT's names: `encoder.*` for the backbone, `slf_attn.*` for the set transform. */
  readonly weights: Named<Tensor>
  readonly preprocessing?: Preprocessing
  /** How the backbone's last map becomes one vector, if not as its architecture usually does. */
  readonly pooling?: Pooling
  /** Whether a picture's features are averaged with its mirror image's. */
  readonly mirror?: boolean
  /** Whether the backbone has seen nothing else, so that a drawing is worth a warning. */
  readonly photographsOnly?: boolean
  /** Present exactly when the backbone is a pretrained vision transformer. */
  readonly transformer?: TransformerSettings
  readonly origin?: Origin
  /** For a model with no backbone: the one that made the features it was fitted to, where their file said. */
  readonly madeBy?: string
  /** Orthonormal directions in which features move with a picture's framing. The learned evidence ignores them. */
  readonly nuisances?: readonly (readonly number[])[]
  /** For the features of a table: the names of its columns, in the order that the model reads them. */
  readonly columns?: readonly string[]
  /** The method and preset that the head was trained for, where the file says. */
  readonly method?: string
  readonly preset?: PresetName
  readonly settings: Settings
  readonly validation?: readonly ValidationRecord[]
  /** The classes that it was trained and validated on, which no evaluation may count as new. */
  readonly seen?: Readonly<Record<'train' | 'val', readonly string[]>>
  /** The settings of the run that made the model. */
  readonly training?: Settings
}

/** The model of features that are used as they come. */
export const NO_MODEL: Model = { weights: {}, settings: {} }

/** The name of the weight that holds the mean feature of the training classes, [d]. */
export const FEATURE_MEAN = 'feature_mean'

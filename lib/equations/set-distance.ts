import type { Ops } from '../core/ops.js'
import { distanceFrom } from './floors.js'

const squaredRowDistances = <T>({ square, sub, sum }: Ops<T>, U: T, V: T): T => sum(square(sub(U, V)), -1)

/** Eq. (9), (22) and (23), the distance between sets [..., N, d]: d(U, V) = mean_n ‖u_n − v_n‖. */
export const setDistance = <T>(ops: Ops<T>, U: T, V: T): T =>
  ops.mean(distanceFrom(ops, squaredRowDistances(ops, U, V)), -1)

/** Eq. (9) in the authors' code: d(U, V) = Σ_n ‖u_n − v_n‖² / 64. */
export const squaredSetDistance = <T>(ops: Ops<T>, U: T, V: T): T =>
  ops.div(ops.sum(squaredRowDistances(ops, U, V), -1), 64)

/** How a caller follows, and stops, a long call. */
export interface Watch {
  readonly onProgress?: (done: number, total: number) => void
  readonly signal?: AbortSignal
}

/** Runs a task that needs some bytes of memory, once there is room for it. */
export type Budget = <A>(bytes: number, task: () => Promise<A>) => Promise<A>

/** Tasks start in order while their bytes fit within `total`. One that needs more runs alone. */
export const byteBudget = (total: number): Budget => {
  const waiting: { readonly bytes: number; readonly start: () => void }[] = []
  let used = 0
  const admit = (): void => {
    while (waiting.length > 0 && (used === 0 || used + waiting[0].bytes <= total)) {
      used += waiting[0].bytes
      waiting.shift()?.start()
    }
  }
  return async (bytes, task) => {
    await new Promise<void>((start) => {
      waiting.push({ bytes, start })
      admit()
    })
    try {
      return await task()
    } finally {
      used -= bytes
      admit()
    }
  }
}

import type { FailureTag, Outcome } from 'meta-evidential-transformer'

const WORDS: Partial<Record<FailureTag, string>> = {
  DownloadFailed: 'The model could not be downloaded. Check the network, and try again.',
  NotOnHub: 'The model is not on the hub, or is not public.',
  NewerFormat: 'It was made by a newer release than this studio.',
  NoWebAssembly: 'This browser has WebAssembly turned off, or is too old.',
  OutOfMemory: 'The browser has too little memory for this model.',
}

/** `unwrap`, in words for the page's user. The library's own, which are for programmers, go to the console. */
export const plainly = <A>(outcome: Outcome<A>, otherwise = 'That failed. The browser’s console says why.'): A => {
  if (outcome._tag === 'Right') return outcome.right
  console.warn(outcome.left.message)
  throw new Error(WORDS[outcome.left._tag] ?? otherwise)
}

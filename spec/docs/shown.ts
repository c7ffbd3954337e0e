// A page says what a line prints in a comment: `console.log(label) // cat`, perhaps with ", which …" after it.
import { format } from 'node:util'

/** The program, with each such line made to print its claim beside its result. */
export const withClaims = (program) =>
  program.replace(
    /^(\s*)console\.log\((.*)\) +\/\/ (.*?)(?:, which .*)?$/gm,
    (_, indent, values, claim) => `${indent}console.log('\\0' + ${JSON.stringify(claim)} + '\\0', ${values}, '\\0')`,
  )

const tokensOf = (text) => text.replace(/\w+Array\(\d+\)/g, '').match(/-?\d+(\.\d+)?(e[-+]?\d+)?|\p{L}+/gu) ?? []

/** The same words, and the same numbers to as many places as are claimed. Punctuation does not count. */
const agrees = (claim, found) => {
  const [claimed, printed] = [claim, found].map(tokensOf)
  const rounded = (token, like) => (/\d/.test(like) ? Number(token).toFixed(like.split('.')[1]?.length ?? 0) : token)
  return claimed.length === printed.length && claimed.every((token, at) => rounded(printed[at], token) === token)
}

const CLAIM = /\0(.*?)\0 ([^]*?) \0/g

/** What such a program printed, as the page's own code would have, and the claims that were false. */
export const judged = (output) => ({
  printed: output.replace(CLAIM, '$2'),
  falsehoods: Array.from(output.matchAll(CLAIM))
    .filter(([, claim, found]) => !agrees(claim, found))
    .map(([, claim, found]) => format('claimed %s, printed %s', claim, found)),
})

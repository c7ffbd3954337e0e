// The kernels ship as text, in two builds that differ little. In base64 a shift of one byte changes every character after
// it, so gzip would pay for both. Here a byte is always the same one or two characters.
const FIRST_DIGIT = '#'.charCodeAt(0)
const BASE = 91

/** The characters below the digits stand for 91 and 182 more. */
const TENS = ['', ' ', '!']

export const bytesToText = (bytes: Uint8Array): string =>
  Array.from(bytes, (byte) => TENS[Math.floor(byte / BASE)] + String.fromCharCode(FIRST_DIGIT + (byte % BASE))).join('')

export const textToBytes = (text: string): Uint8Array<ArrayBuffer> => {
  const bytes = new Uint8Array(text.length)
  let written = 0
  for (let at = 0; at < text.length; at++) {
    const digit = text.charCodeAt(at) - FIRST_DIGIT
    if (digit < 0) bytes[written] = BASE * TENS.indexOf(text[at])
    else bytes[written++] += digit
  }
  return bytes.subarray(0, written)
}

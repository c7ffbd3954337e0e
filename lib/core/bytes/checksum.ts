// A library's CRC-32 would add a kilobyte to the core, whose size is limited.

/** Entry 256 k + b is what the byte b adds when k more follow it, so that four bytes are taken at once. */
const remainders = (): Int32Array =>
  new Int32Array(1024).map((_, at) => {
    let sum = at & 255
    for (let bit = 0; bit < 8 + 8 * (at >> 8); bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0)
    return sum
  })

const T = /* @__PURE__ */ remainders()

const withBytes = (before: number, bytes: Uint8Array): number => {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  let [sum, at] = [before, 0]
  for (; at + 4 <= bytes.length; at += 4) {
    sum ^= view.getInt32(at, true)
    sum = T[768 + (sum & 255)] ^ T[512 + ((sum >> 8) & 255)] ^ T[256 + ((sum >> 16) & 255)] ^ T[sum >>> 24]
  }
  for (; at < bytes.length; at++) sum = (sum >>> 8) ^ T[(sum ^ bytes[at]) & 255]
  return sum
}

/** The CRC-32 of a description and some bytes, as eight hexadecimal digits. It changes with any one bit of them. */
export const checksumOf = (description: unknown, parts: readonly Uint8Array[]): string => {
  const sum = [new TextEncoder().encode(JSON.stringify(description)), ...parts].reduce(withBytes, -1)
  return (~sum >>> 0).toString(16).padStart(8, '0')
}

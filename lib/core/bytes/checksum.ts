import CRC32 from 'crc-32'

/** The CRC-32 of a description and some bytes, as eight hexadecimal digits. It changes with any one bit of them. */
export const checksumOf = (description: unknown, parts: readonly Uint8Array[]): string =>
  (parts.reduce((sum, part) => CRC32.buf(part, sum), CRC32.str(JSON.stringify(description))) >>> 0)
    .toString(16)
    .padStart(8, '0')

export const timingsSvg = (..._: unknown[]): string => ''

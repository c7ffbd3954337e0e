export const timingsSvg = (): string => ''

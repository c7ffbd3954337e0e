import type { Picture } from 'meta-evidential-transformer'

export const byId = <E extends HTMLElement = HTMLElement>(id: string): E => document.getElementById(id) as E

/** An element. Strings become text nodes, so a label can never become markup. */
export const element = <Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: readonly (Node | string)[]
): HTMLElementTagNameMap[Tag] => {
  const made = Object.assign(document.createElement(tag), properties)
  made.append(...children)
  return made
}

/** Hands a share from 0 to 1 to the style sheet. */
export const withShare = <E extends HTMLElement>(target: E, share: number, name = '--share'): E => {
  target.style.setProperty(name, String(Math.min(1, Math.max(0, share))))
  return target
}

export const contextOf = (canvas: HTMLCanvasElement): CanvasRenderingContext2D =>
  canvas.getContext('2d') as CanvasRenderingContext2D

/** A grey or RGBA picture on a canvas. */
export const canvasOf = ({ width, height, channels, data }: Picture): HTMLCanvasElement => {
  const image = new ImageData(width, height)
  image.data.set(channels === 4 ? data : image.data.map((_, at) => (at % 4 === 3 ? 255 : data[at >> 2])))
  const canvas = element('canvas', { width, height })
  contextOf(canvas).putImageData(image, 0, 0)
  return canvas
}

/** A picture file's pixels, upright and at full size: the library does the resizing, exactly as it does in Node. */
export const decode = async (file: File): Promise<Picture> => {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is not a picture that this browser can read`)
  })
  const { width, height } = bitmap
  const context = contextOf(element('canvas', { width, height }))
  context.drawImage(bitmap, 0, 0)
  return { width, height, channels: 4, data: context.getImageData(0, 0, width, height).data }
}

export const acceptDrops = (target: HTMLElement, receive: (files: readonly File[]) => void): void => {
  target.ondragover = (event) => {
    event.preventDefault()
    target.classList.add('dropping')
  }
  target.ondragleave = () => target.classList.remove('dropping')
  target.ondrop = (event) => {
    event.preventDefault()
    target.classList.remove('dropping')
    const files = Array.from(event.dataTransfer?.files ?? [])
    if (files.length > 0) receive(files)
  }
}

/** Makes a button open the file chooser of a hidden input. */
export const onFileChosen = (button: HTMLElement, input: HTMLInputElement, receive: (file: File) => void): void => {
  button.onclick = () => input.click()
  input.onchange = () => {
    if (input.files?.[0]) receive(input.files[0])
    input.value = ''
  }
}

export const download = (name: string, bytes: Uint8Array): void => {
  const href = URL.createObjectURL(new Blob([bytes.slice()]))
  element('a', { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

/** What whoever hosts the page may choose, in `settings.json` beside it. Nothing is read from the page's address. */
export interface Settings {
  /** The path of the model's file for drawings. */
  readonly drawings: string
  /** The path of the package, as `npm install` takes it. */
  readonly tarball?: string
  /** The model for photographs and the webcam, in place of the user's choice. */
  readonly model?: string
  /** The Hugging Face hub or a mirror of it. */
  readonly hub?: string
  /** Lets a software renderer pass for a GPU, in tests. */
  readonly allowSoftware?: boolean
}

/** A file of the site. */
export const fetchOwn = async (path: string): Promise<Response> => {
  const response = await fetch(path).catch(() => undefined)
  if (response?.ok) return response
  throw new Error(`${path} could not be fetched (${response?.status ?? 'the server does not answer'}).`)
}

export const readSettings = async (): Promise<Settings> => (await fetchOwn('settings.json')).json()

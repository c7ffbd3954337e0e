import type { Named } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import { quoted } from '../../core/messages.js'
import type { Origin } from '../../core/model.js'
import { REPOSITORY, REVISION } from '../model-file.js'
import { CONFIG_FILE, PREPROCESSOR_FILE, WEIGHTS_FILE } from '../pretrained.js'

/** A model on the hub, with the SHA-256 that any of its files must have. */
export interface Address {
  readonly repository: string
  readonly revision: string
  readonly hashes: Named<string | undefined>
}

/** The short names, each of which stands for exact bytes. */
export const PINNED_MODELS: ReadonlyMap<string, Address> = new Map([
  [
    'dinov2-small',
    {
      repository: 'facebook/dinov2-small',
      revision: 'ed25f3a31f01632728cabb09d1542f84ab7b0056',
      hashes: {
        [CONFIG_FILE]: '1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d',
        [PREPROCESSOR_FILE]: '14e780d86fa1861f8751f868d7f45425b5feb55c38ca26f152ca5097ab30f828',
        [WEIGHTS_FILE]: 'ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1',
      },
    },
  ],
])

const SCHEME = 'hf:'

export const isHubName = (name: string): boolean => PINNED_MODELS.has(name) || name.startsWith(SCHEME)

export const isCommit = (revision: string): boolean => /^[0-9a-f]{40}$/.test(revision)

/** The address that a short name or `hf:OWNER/NAME[@REVISION]` stands for. */
export const addressOf = (name: string): Address => {
  const pinned = PINNED_MODELS.get(name)
  if (pinned) return pinned
  const [, repository = '', revision = 'main'] = /^hf:([^@]*)(?:@(.*))?$/.exec(name) ?? []
  if (REPOSITORY.test(repository) && REVISION.test(revision)) return { repository, revision, hashes: {} }
  const forms = [...PINNED_MODELS.keys(), 'hf:OWNER/NAME', 'hf:OWNER/NAME@REVISION'].join(', ')
  return fail('BadModel', `${quoted(String(name))} does not name a model on the hub: write one of ${forms}`)
}

/** Where a saved classifier's backbone is, if that is on the hub. */
export const addressOfOrigin = ({ repository, revision = 'main', sha256 }: Origin): Address | undefined =>
  repository === undefined ? undefined : { repository, revision, hashes: { [WEIGHTS_FILE]: sha256 } }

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
  /** The hash of its weights is that of their tower for pictures. */
  readonly isTower?: boolean
}

/** The short names, each of which stands for exact bytes. */
export const PINNED_MODELS: ReadonlyMap<string, Address> = new Map<string, Address>([
  [
    'siglip2-base',
    {
      repository: 'google/siglip2-base-patch16-224',
      revision: '75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2',
      hashes: {
        [CONFIG_FILE]: 'fe8b5fe6d5734360678fd71c11c21e1ea3364bd8598d34295d9206335973ffd7',
        [PREPROCESSOR_FILE]: '9b36b57ebaf20f09bf4c22100ccc21877ea6bfe5aead0c00c59f8af8ccefacfc',
        [WEIGHTS_FILE]: '90606105a4ffa90ac44b99a01272f8cbbe7632ec56a4c7dfe09ae0501682807d',
      },
      isTower: true,
    },
  ],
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

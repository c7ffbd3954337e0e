export { activationGradient } from './activation'
export { channelSums, combineChannels } from './channels'
export { tapStep } from './winograd-steps'
